// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/diff/spread.h"

#include <float.h>
#include <math.h>

/* This is Welford's method, which keeps its precision when the runs are nearly equal. */
void spread__add(struct spread *spread, double value)
{
	double distance = value - spread->mean;

	spread->mean += distance / ++spread->runs;
	spread->squares += distance * (value - spread->mean);
}

/* The variance is pooled, so a side with a single run takes the spread of the other. */
double spread__standard_error(const struct spread *a, const struct spread *b)
{
	double variance = (a->squares + b->squares) / (a->runs + b->runs - 2);

	return sqrt(variance / a->runs + variance / b->runs);
}

/* The probability that |t| < sqrt(@degrees) * tan(@angle), which is a finite sum. */
static double probability_within(u32 degrees, double angle)
{
	bool odd = degrees % 2;
	double term = odd ? cos(angle) : 1, sum = 0;

	for (u32 power = odd; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (power + 1) / (power + 2);
	}
	return odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

double student__quantile(u32 degrees_of_freedom, double confidence)
{
	double low = 0, high = M_PI_2;

	for (int bit = 0; bit < DBL_MANT_DIG; bit++) {
		double middle = (low + high) / 2;

		if (probability_within(degrees_of_freedom, middle) < confidence)
			low = middle;
		else
			high = middle;
	}
	return sqrt(degrees_of_freedom) * tan(low);
}

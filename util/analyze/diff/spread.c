// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/diff/spread.h"

#include <float.h>
#include <math.h>

/* Chance takes one difference in 200 above a test's margin, and one below it. */
#define CONFIDENCE 0.99
#define MIN_RUNS_TO_TRIM 5

/* This is Welford's method, which keeps its precision when the values are nearly equal. */
static struct moments with_value(struct moments moments, double value)
{
	double distance = value - moments.mean;

	moments.mean += distance / ++moments.count;
	moments.squares += distance * (value - moments.mean);
	return moments;
}

void spread__add(struct spread *spread, double value)
{
	double lesser = MIN(value, spread->greatest);

	if (spread->runs++)
		spread->rest = with_value(spread->rest, lesser);
	spread->second_greatest = MAX(spread->second_greatest, lesser);
	spread->greatest = MAX(spread->greatest, value);
	spread->latest = value;
}

void pairs__add(struct pairs *pairs, double before, double after)
{
	double sum = before + after, share = sum ? (after - before) / sum : 0;
	bool is_greatest = sum >= pairs->greatest_sum;

	if (pairs->nr++)
		pairs->rest = with_value(pairs->rest, is_greatest ? pairs->its_share : share);
	if (is_greatest) {
		pairs->greatest_sum = sum;
		pairs->its_share = share;
	}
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

static double student_quantile(u32 degrees_of_freedom)
{
	double low = 0, high = M_PI_2;

	for (int bit = 0; bit < DBL_MANT_DIG; bit++) {
		double middle = (low + high) / 2;

		if (probability_within(degrees_of_freedom, middle) < CONFIDENCE)
			low = middle;
		else
			high = middle;
	}
	return sqrt(degrees_of_freedom) * tan(low);
}

struct spread_test spread_test__new(u32 runs_before, u32 runs_after)
{
	u32 runs = runs_before + runs_after;

	return (struct spread_test){
		runs > 2 ? student_quantile(runs - 2) : 0,
		MIN(runs_before, runs_after) >= MIN_RUNS_TO_TRIM ? student_quantile(runs - 4) : 0,
	};
}

struct spread_test spread_test__of_pairs(u32 nr)
{
	return (struct spread_test){ student_quantile(nr - 1), student_quantile(nr - 2), true };
}

/* Only the part of @change that the mean of the @shares accounts for is evidence. */
static double margin_of_pairs(struct moments shares, double sigmas, double change, double sum)
{
	return copysign(1, change) * (change - shares.mean * sum) +
	       sigmas * sum * sqrt(shares.squares / (shares.count - 1) / shares.count);
}

/* The variance is pooled, so a side with a single run takes the spread of the other. */
static double standard_error(double squares, u32 runs_before, u32 runs_after)
{
	double variance = squares / (runs_before + runs_after - 2);

	return sqrt(variance / runs_before + variance / runs_after);
}

/*
 * A busy machine makes single runs slow, and one such run can widen the margin enough to hide a
 * real change. So Yuen's test is tried too. It leaves out the greatest run of each side, and takes
 * the variance as if that run had equalled the second greatest. Pairs are likewise tried without
 * the greatest. Its sum says nothing of which side was slower, so the others are still a fair
 * sample.
 */
double spread_test__margin(const struct spread_test *test, const struct spread *before,
			   const struct spread *after, const struct pairs *pairs)
{
	struct moments was = with_value(before->rest, before->greatest);
	struct moments is = with_value(after->rest, after->greatest);
	double change = is.mean - was.mean, margin, squares, of_greatest;

	if (!test->sigmas)
		return 0;
	if (test->paired)
		return fmin(margin_of_pairs(with_value(pairs->rest, pairs->its_share), test->sigmas,
					    change, was.mean + is.mean),
			    margin_of_pairs(pairs->rest, test->trimmed_sigmas, change,
					    was.mean + is.mean));
	margin = test->sigmas * standard_error(was.squares + is.squares, was.count, is.count);
	if (!test->trimmed_sigmas)
		return margin;
	squares = with_value(before->rest, before->second_greatest).squares +
		  with_value(after->rest, after->second_greatest).squares;
	/* The part of the change that the greatest runs made is no evidence in this test. */
	of_greatest = copysign(1, change) * (change - (after->rest.mean - before->rest.mean));
	return fmin(margin,
		    of_greatest + test->trimmed_sigmas * standard_error(squares, before->rest.count,
									after->rest.count));
}

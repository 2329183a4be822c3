/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells how far the means of two sets of runs can differ by chance, by Student's t-test. */
#ifndef PERFSF_ANALYZE_DIFF_SPREAD_H
#define PERFSF_ANALYZE_DIFF_SPREAD_H

#include "util/base/types.h"

/* All zeros stand for no runs. */
struct spread {
	u32 runs;
	double mean;
	/* The sum of the squared distances from the mean. */
	double squares;
};

void spread__add(struct spread *spread, double value);
/* The standard error of the difference between the means. There must be three runs in all. */
double spread__standard_error(const struct spread *a, const struct spread *b);
/* Chance keeps a difference within this many standard errors, with probability @confidence. */
double student__quantile(u32 degrees_of_freedom, double confidence);

#endif

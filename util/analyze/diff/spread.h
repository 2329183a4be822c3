/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells how far the means of two sets of runs can differ by chance, by Student's t-test. */
#ifndef PERFSF_ANALYZE_DIFF_SPREAD_H
#define PERFSF_ANALYZE_DIFF_SPREAD_H

#include "util/base/types.h"

struct moments {
	u32 count;
	double mean;
	/* The sum of the squared distances from the mean. */
	double squares;
};

/* The costs of one side's runs. All zeros stand for no runs. */
struct spread {
	double latest, greatest, second_greatest;
	/* This covers every run but the greatest. */
	struct moments rest;
	u32 runs;
};

/*
 * Runs that were taken in turn. A slow spell multiplies both costs of a pair, so a pair counts by
 * their difference as a share of their sum. Unlike a ratio, that allows a cost of 0.
 */
struct pairs {
	/* The pair with the greatest sum. */
	double greatest_sum, its_share;
	/* The shares of the other pairs. */
	struct moments rest;
	u32 nr;
};

/* With fewer, pairing widens the margin by more than it is likely to gain. */
#define MIN_PAIRS 5

/* How many standard errors count as chance. All zeros stand for one run a side. */
struct spread_test {
	double sigmas;
	/* The same without each side's greatest run, or 0 if there are too few to leave one out. */
	double trimmed_sigmas;
	bool paired;
};

/* @value must not be negative. */
void spread__add(struct spread *spread, double value);
void pairs__add(struct pairs *pairs, double before, double after);
struct spread_test spread_test__new(u32 runs_before, u32 runs_after);
/* @nr must be at least MIN_PAIRS. */
struct spread_test spread_test__of_pairs(u32 nr);
/* The greatest difference between the two means that counts as chance. */
double spread_test__margin(const struct spread_test *test, const struct spread *before,
			   const struct spread *after, const struct pairs *pairs);

#endif

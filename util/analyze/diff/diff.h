/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What changed between two profiles. A function is its object's name and its symbol, less the
 * suffixes that a compiler adds to its clones, whether or not it was inlined: so it is the same
 * function in another build.
 */
#ifndef PERFSF_ANALYZE_DIFF_DIFF_H
#define PERFSF_ANALYZE_DIFF_DIFF_H

#include "util/analyze/select/slice.h"

enum diff_side {
	DIFF_BEFORE,
	DIFF_AFTER,
	NR_DIFF_SIDES
};

/* Zeroed gives the defaults. */
struct diff_options {
	/* NULL is the first event of the earlier profile that has a cost. */
	const char *event;
	const struct selection *selection;
	/* Compare shares of each profile's total, and not costs. */
	bool shares;
	/* Order by the change in inclusive cost, and not in self cost. */
	bool by_inclusive;
};

struct diff_cost {
	struct cost sides[NR_DIFF_SIDES];
	/* After less before: in the event's unit, or with @shares in percentage points. */
	double change;
	/* Sampling alone could have made the change. For exact counts: there is none. */
	bool noise;
};

struct diff_entry {
	/* These belong to the diff. */
	const char *object;
	const char *name;
	struct diff_cost self;
	struct diff_cost inclusive;
};

struct diff {
	/* The greatest change first; those within noise last. */
	VEC(struct diff_entry) entries;
	/* Always of costs, even with @shares. */
	struct diff_cost total;
	const struct metric *metric;
	bool shares;
	/* Strings: what makes the comparison less sure. */
	GPtrArray *notes;

	/* Both inputs in terms of the matched functions. Its metrics are the sides. */
	struct profile *profile;
	/* A change of up to this many standard errors is noise; 0 for exact counts. */
	double noise_sigmas;
	/* What makes the earlier total equal the later one with @shares; otherwise 1. */
	double before_scale;
};

/* The profiles may be freed afterwards. Estimated stacks may be added to them. */
struct diff *diff__new(struct profile *before, struct profile *after,
		       const struct diff_options *options, GError **err);
void diff__free(struct diff *diff);
DEFINE_AUTO(diff)

#endif

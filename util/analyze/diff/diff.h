/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds what changed between two profiles. A function is identified by its object's name and its
 * symbol, without the suffixes that a compiler adds to clones, and whether or not it was inlined.
 * That lets it match in another build.
 */
#ifndef PERFSF_ANALYZE_DIFF_DIFF_H
#define PERFSF_ANALYZE_DIFF_DIFF_H

#include "util/analyze/select/slice.h"

enum diff_side {
	DIFF_BEFORE,
	DIFF_AFTER,
	NR_DIFF_SIDES
};

/* All zeros give the defaults. */
struct diff_options {
	/* NULL chooses the first event of the earlier profile that has a cost. */
	const char *event;
	const struct selection *selection;
	/* Compare shares of each profile's total, and not costs. */
	bool shares;
	/* Order by the change in inclusive cost, and not in self cost. */
	bool by_inclusive;
};

struct diff_cost {
	struct cost sides[NR_DIFF_SIDES];
	/* This is after minus before, in the event's unit, or with @shares in percentage points. */
	double change;
	/* Sampling alone could have caused the change. With exact counts, this means no change. */
	bool noise;
};

struct diff_entry {
	/* These strings belong to the diff. */
	const char *object;
	const char *name;
	struct diff_cost self;
	struct diff_cost inclusive;
};

struct diff {
	/* The greatest change comes first, and changes within noise come last. */
	VEC(struct diff_entry) entries;
	/* The total compares costs, even with @shares. */
	struct diff_cost total;
	const struct metric *metric;
	bool shares;
	/* Each note is a string that says why the comparison is less certain. */
	GPtrArray *notes;

	/* This holds both inputs with their functions matched, and has one metric for each side. */
	struct profile *profile;
	/* A change of up to this many standard errors is noise. It is 0 for exact counts. */
	double noise_sigmas;
	/*
	 * With @shares, this factor makes the earlier total equal to the later one. Otherwise it is
	 * 1.
	 */
	double before_scale;
};

/* The profiles may be freed afterwards. Estimated stacks may be added to them. */
struct diff *diff__new(struct profile *before, struct profile *after,
		       const struct diff_options *options, GError **err);
void diff__free(struct diff *diff);
DEFINE_AUTO(diff)

#endif

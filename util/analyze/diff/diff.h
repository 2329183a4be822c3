/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds what changed between two profiles. A function is identified by its object's name and its
 * symbol, without the suffixes that a compiler adds to clones, and whether or not it was inlined.
 * That lets it match in another build.
 */
#ifndef PERFSF_ANALYZE_DIFF_DIFF_H
#define PERFSF_ANALYZE_DIFF_DIFF_H

#include "util/analyze/diff/spread.h"
#include "util/analyze/select/slice.h"

enum diff_side {
	DIFF_BEFORE,
	DIFF_AFTER,
	NR_DIFF_SIDES
};

/* The profiles of one side, each from one run of the program. */
struct diff_runs {
	struct profile *const *profiles;
	/* What notes and errors call each run. These must outlive the diff. */
	const char *const *names;
	u32 nr;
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
	/*
	 * The value is the rounded mean of a side's runs, and the samples are those of all of them.
	 */
	struct cost sides[NR_DIFF_SIDES];
	double means[NR_DIFF_SIDES];
	/* This is after minus before, in the event's unit, or with @shares in percentage points. */
	double change;
	/* The greatest change that counts as noise, in the same unit. */
	double margin;
	/* Chance alone could have caused the change. With exact counts, this means no change. */
	bool noise;
};

struct diff_entry {
	/* These strings belong to the diff. */
	const char *object;
	const char *name;
	/* The function's id in the diff's profile. */
	u32 function;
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
	u32 nr_runs[NR_DIFF_SIDES];
	/*
	 * The numbers of all runs, which count on from one side to the other. If @spread is paired,
	 * each run before is followed by its partner.
	 */
	u32 *run_order;
	/* The name of a run that has no cost at all, or NULL. */
	const char *empty_run;
	/* The name of a run whose file ends early, or NULL. */
	const char *cut_run;
	/* The note on a run whose command failed, unless all ended alike. It may be NULL. */
	const char *failed_run;
	/* A change of up to this many standard errors of sampling is noise; 0 for exact counts. */
	double noise_sigmas;
	/* For that noise, a sample counts as standing for no more than this. */
	double max_period;
	struct spread_test spread;
	/*
	 * With @shares, this factor makes the earlier total equal to the later one. Otherwise it is
	 * 1.
	 */
	double before_scale;
};

/* The profiles may be freed afterwards. Estimated stacks may be added to them. */
struct diff *diff__new(struct profile *before, struct profile *after,
		       const struct diff_options *options, GError **err);
/* Compares the means of several runs a side. */
struct diff *diff__new_of_runs(const struct diff_runs sides[NR_DIFF_SIDES],
			       const struct diff_options *options, GError **err);
void diff__free(struct diff *diff);
DEFINE_AUTO(diff)

#endif

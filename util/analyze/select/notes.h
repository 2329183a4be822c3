/* SPDX-License-Identifier: GPL-2.0-only */
/* Words what a reader must know to trust a profile, in the same way for every view. */
#ifndef PERFSF_ANALYZE_SELECT_NOTES_H
#define PERFSF_ANALYZE_SELECT_NOTES_H

#include "util/analyze/select/slice.h"

/*
 * Returns printable lines about lost samples, cut stacks with their causes and remedies, missing
 * kernel time, and estimated stacks. The caller frees the list with g_ptr_array_unref().
 */
GPtrArray *slice__notes(const struct slice *slice);

/* What the percentages of a view are of. */
struct share_base {
	u64 whole;
	/* @whole leaves out the code that this does not select, which may be NULL. */
	const struct selection *selection;
	/* It leaves out code without a name. */
	bool only_named;
};

/*
 * Returns a line for each object that lacks symbols, with its share of the cost, the greatest
 * first. Objects after the tenth share one line.
 */
GPtrArray *slice__symbol_notes(const struct slice *slice, struct share_base base, GError **err);
/* Returns both of the lists above as one. */
GPtrArray *slice__all_notes(const struct slice *slice, struct share_base base, GError **err);

struct walk_summary {
	u64 by_stop[NR_WALK_STOPS];
	/* These count the samples that were unwound, and those among them whose stack is cut. */
	u64 walked;
	u64 cut;
};

struct walk_summary profile__walk_summary(const struct profile *profile);
/* Returns the number of samples of all events that reached the file. */
u64 profile__nr_samples(const struct profile *profile);

/* What would help stacks that are cut in @dso, or with NO_ID where most are. May return NULL. */
const char *profile__remedy(const struct profile *profile, enum walk_stop stop, u32 dso);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* A selection applied to a profile: which of its rows, contexts and functions pass. */
#ifndef PERFSF_SAMPLE_FILTER_H
#define PERFSF_SAMPLE_FILTER_H

#include "util/sample/selection.h"
#include "util/profile/profile.h"

struct filter;

/*
 * @selection may be NULL, and need not outlive the call. Its CPUs and times were applied when the
 * profile was loaded. The filter covers what the profile holds now.
 */
struct filter *filter__new(const struct profile *profile, const struct selection *selection,
			   GError **err);
void filter__free(struct filter *filter);
DEFINE_AUTO(filter)

/* Covers what has been added to the profile since. @selection is the same as before. */
bool filter__update(struct filter *filter, const struct selection *selection, GError **err);
/* Whether the filter needs the stacks of samples, and not just their contexts. */
bool filter__looks_at_code(const struct filter *filter);
/*
 * A name in --symbols means its closest matches, so a new function can take it away from others.
 * These say whether that can still happen, and how many updates it has happened in.
 */
bool filter__is_settled(const struct filter *filter);
u32 filter__nr_changes(const struct filter *filter);

/* --comms, --pid and --tid. */
bool filter__has_context(const struct filter *filter, u32 context);
/* --dsos and --symbols. */
bool filter__has_function(const struct filter *filter, u32 function);
/* --focus and --ignore. */
bool filter__has_stack(const struct filter *filter, u32 stack);
/* --dsos and --symbols, for the sampled code: an inlined function or one that it is part of. */
bool filter__has_leaf(const struct filter *filter, u32 stack);
/* All of the above. */
bool filter__has_sample(const struct filter *filter, u32 context, u32 stack);
bool filter__has_row(const struct filter *filter, u32 row);
/* Whether the context passes, and the function in which the call or the jump starts. */
bool filter__has_edge(const struct filter *filter, u32 edge);
bool filter__has_jump(const struct filter *filter, const struct jump *jump);

#endif

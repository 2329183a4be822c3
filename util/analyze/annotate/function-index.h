/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the stacks and the calls of one function without reading those of the others, so that
 * annotating every function takes linear time in all.
 */
#ifndef PERFSF_ANALYZE_ANNOTATE_FUNCTION_INDEX_H
#define PERFSF_ANALYZE_ANNOTATE_FUNCTION_INDEX_H

#include "util/analyze/graph/buckets.h"
#include "util/analyze/graph/forest.h"

struct function_index {
	struct slice *slice;
	struct forest *forest;
	/* For each function, these hold its nodes in @forest, and its indices in slice->edges. */
	struct buckets nodes;
	struct buckets edges;
};

/* --dsos and --symbols are left to the caller, who chooses the functions. */
struct function_index *function_index__new(struct profile *profile, u32 metric,
					   const struct selection *selection, GError **err);
/* @index may be NULL. */
void function_index__free(struct function_index *index);
DEFINE_AUTO(function_index)

#endif

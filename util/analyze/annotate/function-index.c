// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/annotate/function-index.h"

static bool index_nodes(struct function_index *index)
{
	const struct forest *forest = index->forest;
	g_autofree u32 *functions = calloc(forest->nodes.nr, sizeof(u32));

	for (u32 i = 0; functions && i < forest->nodes.nr; i++)
		functions[i] =
			forest__is_root(forest, i) ? NO_ID : forest__frame(forest, i)->function;
	return functions && buckets__fill(&index->nodes, forest->profile->functions.nr, functions,
					  forest->nodes.nr);
}

static bool index_edges(struct function_index *index)
{
	const struct slice *slice = index->slice;
	const struct profile *profile = slice->profile;
	g_autofree u32 *callers = calloc(slice->edges.nr + 1, sizeof(u32));

	for (u32 i = 0; callers && i < slice->edges.nr; i++)
		callers[i] =
			profile->frames.at[profile->edges.at[slice->edges.at[i]].site].function;
	return callers &&
	       buckets__fill(&index->edges, profile->functions.nr, callers, slice->edges.nr);
}

struct function_index *function_index__new(struct profile *profile, u32 metric,
					   const struct selection *selection, GError **err)
{
	AUTO(function_index) *index = g_new0(struct function_index, 1);

	index->slice = slice__new(profile, metric, selection, SLICE_ANY_LEAF, err);
	index->forest = index->slice ? forest__new(index->slice, err) : NULL;
	if (!index->forest)
		return NULL;
	if (index_nodes(index) && index_edges(index))
		return g_steal_pointer(&index);
	fail_memory(err);
	return NULL;
}

void function_index__free(struct function_index *index)
{
	if (!index)
		return;
	g_clear_pointer(&index->slice, slice__free);
	g_clear_pointer(&index->forest, forest__free);
	buckets__release(&index->nodes);
	buckets__release(&index->edges);
	g_free(index);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/annotate/annotate-choice.h"

#include "util/analyze/graph/cost-graph.h"

static int compare_self(const void *left, const void *right, void *context)
{
	const struct cost_graph *graph = context;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;

	return FIRST_DIFFERENCE(COMPARE(graph->nodes[b].self.value, graph->nodes[a].self.value),
				function__compare(graph->profile, a, b));
}

static int compare_self_then_inclusive(const void *left, const void *right, void *context)
{
	const struct cost_graph *graph = context;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;

	return COMPARE(graph->nodes[b].self.value, graph->nodes[a].self.value) ?:
		       cost_graph__compare(graph, a, b);
}

/* Lists the functions that reach the limit. The costliest is listed even if it does not. */
static bool list_hottest(const struct annotate_choice *choice, struct cost_graph *graph,
			 const struct filter *filter, id_list *functions, GError **err)
{
	bool named = selection__uses(choice->selection, SELECT_SYMBOLS);

	vec__sort(&graph->order, compare_self_then_inclusive, graph);
	vec__for_each(function, &graph->order) {
		u64 self = graph->nodes[*function].self.value;
		bool hot = self && (!functions->nr ||
				    percent_of(self, graph->total.value) >= choice->percent_limit);

		if ((named || hot) && filter__has_function(filter, *function) &&
		    !vec__push(functions, *function))
			return fail_memory(err);
	}
	return functions->nr ||
	       fail(err,
		    "no function has a cost to annotate; perf-sf report shows what the profile holds");
}

/* Lists every function of the name, because the compiler may have split or cloned it. */
static bool list_named(const struct annotate_choice *choice, struct cost_graph *graph,
		       const struct filter *filter, id_list *functions, GError **err)
{
	u32 kept = 0;

	if (!functions__match(graph->profile, choice->symbol, functions))
		return fail_memory(err);
	vec__for_each(function, functions)
		if (graph->nodes[*function].inclusive.value &&
		    filter__has_function(filter, *function))
			functions->at[kept++] = *function;
	functions->nr = kept;
	vec__sort(functions, compare_self, graph);
	return kept ||
	       fail(err,
		    "no function named '%s' has a cost in this profile; perf-sf query list functions shows those that do",
		    choice->symbol);
}

bool annotate_choice__list(const struct annotate_choice *choice, struct profile *profile,
			   u32 metric, id_list *functions, GError **err)
{
	const struct selection *selection = choice->selection;
	AUTO(slice) *slice = slice__new(profile, metric, selection, SLICE_ANY_LEAF, err);
	AUTO(cost_graph) *graph = slice ? cost_graph__new(slice, KEY_FUNCTION, err) : NULL;
	AUTO(filter) *filter = graph ? filter__new(profile, selection, err) : NULL;

	return filter &&
	       (choice->symbol ? list_named : list_hottest)(choice, graph, filter, functions, err);
}

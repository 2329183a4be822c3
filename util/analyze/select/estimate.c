// SPDX-License-Identifier: GPL-2.0-only
/*
 * Estimates stacks from edges. Callers are visited before callees, and calls that close a cycle are
 * dropped. Each function is reached by several weighted paths, and its self costs and calls are
 * divided among them in proportion. The number of paths can be exponential, so a share below a
 * small size, the grain, is not split. It goes whole to a path that still lacks some of its cost.
 */
#include "util/analyze/select/estimate.h"

#include "util/analyze/graph/cost-graph.h"

#define GRAINS_IN_TOTAL 20000
/* Beyond this many paths, no call is split any more. */
#define MAX_SPLIT_PATHS 1000000

struct caller_path {
	/* This stack holds the path's callers. */
	u32 stack;
	u32 depth;
	u32 serial;
	double weight;
	/*
	 * @share is the path's fraction of the function's weight, and @owed is the cost that it
	 * still lacks.
	 */
	double share;
	double owed;
};

struct function_paths {
	VEC(struct caller_path) paths;
	/* A callee has a lower number than its caller, except in the calls that are dropped. */
	u32 finished;
	u32 next_call;
	u32 caller;
	bool seen;
};

struct estimator {
	struct profile *profile;
	const struct slice *slice;
	struct cost_graph *graph;
	struct function_paths *visits;
	id_list postorder;
	struct buckets rows_of;
	struct slice result;
	double grain;
	u32 nr_paths;
};

/* This is a self cost or a call that is being divided among the paths. */
struct cost_to_share {
	const struct slice_row *row;
	const struct graph_call *call;
	u64 left;
};

static bool search_from(struct estimator *estimator, u32 at)
{
	struct function_paths *visits = estimator->visits;

	if (visits[at].seen)
		return true;
	visits[at] = (struct function_paths){ .seen = true, .caller = NO_ID };
	while (at != NO_ID) {
		struct id_range calls = cost_graph__callees(estimator->graph, at);
		const struct graph_call *call;

		if (visits[at].next_call == calls.nr) {
			visits[at].finished = estimator->postorder.nr;
			if (!vec__push(&estimator->postorder, at))
				return false;
			at = visits[at].caller;
			continue;
		}
		call = &estimator->graph->calls.at[calls.at[visits[at].next_call++]];
		if (call->cost.value && !visits[call->callee].seen) {
			visits[call->callee] =
				(struct function_paths){ .seen = true, .caller = at };
			at = call->callee;
		}
	}
	return true;
}

static double incoming_cost(const struct cost_graph *graph, u32 function)
{
	struct id_range calls = cost_graph__callers(graph, function);
	double sum = 0;

	for (u32 i = 0; i < calls.nr; i++)
		if (graph->calls.at[calls.at[i]].caller != function)
			sum += (double)graph->calls.at[calls.at[i]].cost.value;
	return sum;
}

static bool order_functions(struct estimator *estimator)
{
	vec__for_each(function, &estimator->graph->order)
		if (incoming_cost(estimator->graph, *function) == 0 &&
		    !search_from(estimator, *function))
			return false;
	vec__for_each(function, &estimator->graph->order)
		if (!search_from(estimator, *function))
			return false;
	return true;
}

static bool add_path(struct estimator *estimator, u32 function, u32 stack, u32 depth, double weight)
{
	struct caller_path path = { stack, depth, estimator->nr_paths++, weight };

	if (depth >= MAX_STACK_DEPTH) {
		path.stack = profile__truncated_root(estimator->profile);
		path.depth = 1;
	}
	return vec__push(&estimator->visits[function].paths, path);
}

static bool give(struct estimator *estimator, struct cost_to_share *item, struct caller_path *path,
		 double amount)
{
	struct profile *profile = estimator->profile;
	u64 value = amount < (double)item->left ? (u64)amount : item->left;
	struct slice_row row;

	item->left -= value;
	path->owed -= (double)value;
	if (item->call)
		return add_path(estimator, item->call->callee,
				profile__add_stack(profile, path->stack, item->call->site),
				path->depth + 1, (double)value);
	row = (struct slice_row){
		profile__add_stack(profile, path->stack,
				   profile->stacks.at[item->row->stack].frame),
		item->row->context,
		{ value, value },
	};
	return vec__push(&estimator->result.rows, row);
}

static double grain_of(const struct estimator *estimator)
{
	return estimator->nr_paths < MAX_SPLIT_PATHS ? estimator->grain : (double)UINT64_MAX;
}

static bool give_shares(struct estimator *estimator, struct function_paths *visit,
			struct cost_to_share *item)
{
	double whole = (double)item->left;

	vec__for_each(path, &visit->paths) {
		if (!item->left || whole * path->share < grain_of(estimator))
			break;
		if (!give(estimator, item, path, whole * path->share))
			return false;
	}
	return true;
}

static bool give_remainders(struct estimator *estimator, struct function_paths *visit,
			    struct cost_to_share *items, u32 nr_items)
{
	struct caller_path *path = visit->paths.at, *last = path + visit->paths.nr - 1;

	for (struct cost_to_share *item = items; item < items + nr_items; item++) {
		while (item->left) {
			double least = item->call ? grain_of(estimator) : 1;

			for (; path < last && path->owed < 1; path++)
				path[1].owed += path->owed;
			if (!give(estimator, item, path,
				  path < last ? MAX(path->owed, least) : (double)UINT64_MAX))
				return false;
		}
	}
	return true;
}

static int compare_paths(const void *a, const void *b, void *context)
{
	const struct caller_path *x = a, *y = b;

	return COMPARE(y->weight, x->weight) ?: COMPARE(x->serial, y->serial);
}

static bool share_out(struct estimator *estimator, struct function_paths *visit,
		      struct cost_to_share *items, u32 nr_items)
{
	double weight = 0, cost = 0;

	for (u32 i = 0; i < nr_items; i++)
		cost += (double)items[i].left;
	vec__sort(&visit->paths, compare_paths, NULL);
	vec__for_each(path, &visit->paths)
		weight += path->weight;
	vec__for_each(path, &visit->paths) {
		path->share = path->weight / weight;
		path->owed = path->share * cost;
	}
	for (u32 i = 0; i < nr_items; i++)
		if (!give_shares(estimator, visit, &items[i]))
			return false;
	return give_remainders(estimator, visit, items, nr_items);
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct slice *slice = context;
	const struct profile *profile = slice->profile;
	const struct slice_row *x = &slice->rows.at[*(const u32 *)a];
	const struct slice_row *y = &slice->rows.at[*(const u32 *)b];

	return FIRST_DIFFERENCE(frame__compare(profile, profile->stacks.at[x->stack].frame,
					       profile->stacks.at[y->stack].frame),
				context__compare(profile, x->context, y->context));
}

static bool place_function(struct estimator *estimator, u32 function)
{
	const struct cost_graph *graph = estimator->graph;
	struct function_paths *visit = &estimator->visits[function];
	struct id_range rows = buckets__get(&estimator->rows_of, function);
	struct id_range calls = cost_graph__callees(graph, function);
	double uncalled =
		(double)graph->nodes[function].inclusive.value - incoming_cost(graph, function);
	g_autofree struct cost_to_share *items =
		calloc((size_t)rows.nr + calls.nr + 1, sizeof(*items));
	u32 nr_items = 0;

	if (!items || ((!visit->paths.nr || uncalled >= estimator->grain) &&
		       !add_path(estimator, function, EMPTY_STACK, 0, MAX(uncalled, 1))))
		return false;
	vec__sort(&rows, compare_rows, (void *)estimator->slice);
	for (u32 i = 0; i < rows.nr; i++) {
		const struct slice_row *row = &estimator->slice->rows.at[rows.at[i]];

		items[nr_items++] = (struct cost_to_share){ .row = row, .left = row->cost.value };
	}
	for (u32 i = 0; i < calls.nr; i++) {
		const struct graph_call *call = &graph->calls.at[calls.at[i]];

		if (estimator->visits[call->callee].finished < visit->finished)
			items[nr_items++] =
				(struct cost_to_share){ .call = call, .left = call->cost.value };
	}
	return share_out(estimator, visit, items, nr_items);
}

static bool index_rows(struct estimator *estimator)
{
	const struct profile *profile = estimator->profile;
	const struct slice *slice = estimator->slice;
	g_autofree u32 *functions = calloc(slice->rows.nr + 1, sizeof(u32));

	for (u32 i = 0; functions && i < slice->rows.nr; i++)
		functions[i] = profile->frames.at[profile->stacks.at[slice->rows.at[i].stack].frame]
				       .function;
	return functions && buckets__fill(&estimator->rows_of, estimator->graph->keys->nr,
					  functions, slice->rows.nr);
}

static bool estimate(struct estimator *estimator)
{
	bool ok = index_rows(estimator) && order_functions(estimator);

	for (u32 i = estimator->postorder.nr; i--;) {
		u32 function = estimator->postorder.at[i];

		ok = ok && place_function(estimator, function);
		vec__release(&estimator->visits[function].paths);
	}
	vec__release(&estimator->postorder);
	buckets__release(&estimator->rows_of);
	return ok && !estimator->profile->out_of_memory;
}

bool slice__estimate_stacks(struct slice *slice, struct profile *profile, GError **err)
{
	AUTO(cost_graph) *graph = cost_graph__new(slice, KEY_FUNCTION, err);
	g_autofree struct function_paths *visits = calloc(profile->functions.nr, sizeof(*visits));
	struct estimator estimator = { profile, slice, graph, visits };

	if (!graph)
		return false;
	estimator.grain = MAX((double)slice->total.value / GRAINS_IN_TOTAL, 1);
	if (!visits || !estimate(&estimator)) {
		vec__release(&estimator.result.rows);
		return fail_memory(err);
	}
	vec__release(&slice->rows);
	vec__release(&slice->edges);
	slice->rows = estimator.result.rows;
	slice->estimated = true;
	return true;
}

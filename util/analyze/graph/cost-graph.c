// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/graph/cost-graph.h"

#include "util/analyze/graph/cycles.h"
#include "util/analyze/graph/forest.h"

static u32 add_call(struct cost_graph *graph, u32 site, u32 target)
{
	struct graph_call call = { .caller = graph->keys->of_frame[site],
				   .callee = graph->profile->frames.at[target].function,
				   .site = site };
	u32 id = intern_by(&graph->calls, site, &call);

	if (id != NO_ID && frame__compare(graph->profile, site, graph->calls.at[id].site) < 0)
		graph->calls.at[id].site = site;
	return id;
}

static void add_self_costs(struct cost_graph *graph, const struct slice *slice)
{
	const struct stack *stacks = graph->profile->stacks.at;
	const u32 *key_of = graph->keys->of_frame;

	for (u32 i = 0; i < slice->rows.nr; i++) {
		const struct slice_row *row = &slice->rows.at[i];
		u32 host = stack__host(graph->profile, row->stack);

		cost__add(&graph->nodes[key_of[stacks[host].frame]].self, row->cost);
		cost__add(&graph->nodes[key_of[stack__position(graph->profile, row->stack)]]
				   .innermost,
			  row->cost);
	}
}

/* A subtree inside one that has been counted is a recursive call, and is not counted again. */
static void count_once(struct cost *sum, u32 *counted_until, const struct forest *forest, u32 node)
{
	if (node < *counted_until)
		return;
	cost__add(sum, forest__total(forest, node));
	*counted_until = forest->nodes.at[node].end;
}

static bool add_stacks(struct cost_graph *graph, const struct forest *forest)
{
	g_autofree u32 *key_until = calloc(graph->keys->nr, sizeof(u32));
	g_autofree u32 *call_until = calloc(forest->nodes.nr, sizeof(u32));

	if (!key_until || !call_until)
		return false;
	for (u32 i = 1; i < forest->nodes.nr; i++) {
		const struct forest_node *node = &forest->nodes.at[i];
		u32 key = graph->keys->of_frame[node->frame], call;

		count_once(&graph->nodes[key].inclusive, &key_until[key], forest, i);
		if (forest__is_root(forest, node->parent))
			continue;
		call = add_call(graph, forest->nodes.at[node->parent].frame, node->frame);
		if (call == NO_ID)
			return false;
		count_once(&graph->calls.at[call].cost, &call_until[call], forest, i);
	}
	return true;
}

static u64 saturating_sum(u64 a, u64 b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static bool add_edges(struct cost_graph *graph, const struct slice *slice)
{
	for (u32 i = 0; i < slice->edges.nr; i++) {
		u32 id = slice->edges.at[i];
		const struct edge *edge = &graph->profile->edges.at[id];
		u32 index = add_call(graph, edge->site, edge->target);
		struct graph_call *call;

		if (index == NO_ID)
			return false;
		call = &graph->calls.at[index];
		call->calls += edge->calls;
		call->cost.value = saturating_sum(call->cost.value,
						  column__get(&slice->metric->edge_values, id));
		graph->nodes[graph->keys->of_frame[edge->target]].calls += edge->calls;
	}
	return true;
}

static bool index_calls(struct cost_graph *graph)
{
	g_autofree u32 *ends = calloc(graph->calls.nr + 1, sizeof(u32));

	if (!ends)
		return false;
	for (u32 i = 0; i < graph->calls.nr; i++)
		ends[i] = graph->calls.at[i].caller;
	if (!buckets__fill(&graph->by_caller, graph->keys->nr, ends, graph->calls.nr))
		return false;
	for (u32 i = 0; i < graph->calls.nr; i++)
		ends[i] = graph->calls.at[i].callee;
	return buckets__fill(&graph->by_callee, graph->profile->functions.nr, ends,
			     graph->calls.nr);
}

/*
 * These are the sums of one function's edges, without its calls to itself. A component is a set of
 * functions that all call each other, directly or not.
 */
struct edge_totals {
	u64 incoming;
	/*
	 * @outgoing is the self cost plus the calls that leave the component. @all_outgoing also
	 * has the calls within it.
	 */
	u64 outgoing;
	u64 all_outgoing;
	/* These are set only in the function that represents its component. */
	u64 component_cost;
	bool component_is_called;
	bool component_is_cycle;
};

static void add_flow(struct edge_totals *flows, const u32 *components,
		     const struct graph_call *call)
{
	struct edge_totals *caller = &flows[call->caller], *callee = &flows[call->callee];

	if (call->caller == call->callee)
		return;
	callee->incoming = saturating_sum(callee->incoming, call->cost.value);
	caller->all_outgoing = saturating_sum(caller->all_outgoing, call->cost.value);
	if (components[call->caller] == components[call->callee]) {
		flows[components[call->caller]].component_is_cycle = true;
		return;
	}
	caller->outgoing = saturating_sum(caller->outgoing, call->cost.value);
	flows[components[call->callee]].component_is_called = true;
}

/*
 * Calls within a cycle count nested activations more than once, so the cost of the whole cycle
 * bounds each member. A cycle that nobody calls holds the program's start, and no incoming call
 * shows its cost.
 */
static u64 inclusive_of(const struct edge_totals *flow, const struct edge_totals *component)
{
	u64 value = MAX(flow->incoming, flow->outgoing);

	if (!component->component_is_cycle)
		return value;
	if (!component->component_is_called)
		value = MAX(value, flow->all_outgoing);
	return MIN(value, component->component_cost);
}

static bool infer_function_costs(struct cost_graph *graph)
{
	g_autofree u32 *components = cost_graph__components(graph);
	g_autofree struct edge_totals *flows = calloc(graph->keys->nr, sizeof(*flows));

	if (!components || !flows)
		return false;
	for (u32 i = 0; i < graph->keys->nr; i++)
		flows[i].outgoing = flows[i].all_outgoing =
			MAX(graph->nodes[i].self.value, graph->nodes[i].innermost.value);
	vec__for_each(call, &graph->calls)
		add_flow(flows, components, call);
	for (u32 i = 0; i < graph->keys->nr; i++) {
		u64 *sum = &flows[components[i]].component_cost;

		*sum = saturating_sum(*sum, flows[i].outgoing);
	}
	for (u32 i = 0; i < graph->keys->nr; i++) {
		u64 value = MIN(inclusive_of(&flows[i], &flows[components[i]]), graph->total.value);

		graph->nodes[i].inclusive = (struct cost){ value, value };
		graph->nodes[i].in_cycle = flows[components[i]].component_is_cycle;
	}
	return true;
}

/* A call costs no more than its caller does, or its callee. */
static void bound_calls(struct cost_graph *graph, const struct graph_node *functions)
{
	vec__for_each(call, &graph->calls) {
		u32 caller = graph->profile->frames.at[call->site].function;
		u64 bound = MIN(functions[caller].inclusive.value,
				functions[call->callee].inclusive.value);

		call->cost.value = call->cost.samples = MIN(call->cost.value, bound);
	}
}

/*
 * A line or an instruction has its own cost plus that of its calls, but no more than its function.
 */
static bool infer_position_costs(struct cost_graph *graph, const struct slice *slice)
{
	AUTO(cost_graph) *functions = cost_graph__new(slice, KEY_FUNCTION, NULL);

	if (!functions)
		return false;
	bound_calls(graph, functions->nodes);
	for (u32 key = 0; key < graph->keys->nr; key++) {
		struct graph_node *node = &graph->nodes[key];
		const struct graph_node *owner =
			&functions->nodes[keys__function(graph->keys, key)];
		struct id_range calls = cost_graph__callees(graph, key);
		u64 self = MAX(node->self.value, node->innermost.value), value = self;

		for (u32 i = 0; i < calls.nr; i++)
			value = saturating_sum(value, graph->calls.at[calls.at[i]].cost.value);
		/* A source line may belong to several functions. */
		value = MIN(value, graph->keys->kind == KEY_SRCLINE ? graph->total.value :
								      owner->inclusive.value);
		node->inclusive = (struct cost){ value, value };
		node->in_cycle = owner->in_cycle;
	}
	return true;
}

static bool fill_from_edges(struct cost_graph *graph, const struct slice *slice)
{
	if (!add_edges(graph, slice) || !index_calls(graph))
		return false;
	if (graph->keys->kind != KEY_FUNCTION)
		return infer_position_costs(graph, slice);
	if (!infer_function_costs(graph))
		return false;
	bound_calls(graph, graph->nodes);
	return true;
}

static bool fill_from_stacks(struct cost_graph *graph, const struct slice *slice)
{
	AUTO(forest) *forest = forest__new(slice, NULL);

	return forest && add_stacks(graph, forest) && index_calls(graph);
}

static int compare_calls(const void *a, const void *b, void *context)
{
	const struct cost_graph *graph = context;
	const struct graph_call *x = &graph->calls.at[*(const u32 *)a];
	const struct graph_call *y = &graph->calls.at[*(const u32 *)b];

	return FIRST_DIFFERENCE(cost__compare(x->cost, y->cost), COMPARE(y->calls, x->calls),
				keys__compare(graph->keys, x->caller, y->caller),
				function__compare(graph->profile, x->callee, y->callee));
}

static void sort_calls(struct cost_graph *graph, const struct buckets *index, u32 nr_buckets)
{
	for (u32 i = 0; i < nr_buckets; i++) {
		struct id_range calls = buckets__get(index, i);

		if (calls.nr > 1)
			vec__sort(&calls, compare_calls, graph);
	}
}

int cost_graph__compare(const struct cost_graph *graph, u32 x, u32 y)
{

	return FIRST_DIFFERENCE(cost__compare(graph->nodes[x].inclusive, graph->nodes[y].inclusive),
				cost__compare(graph->nodes[x].self, graph->nodes[y].self),
				keys__compare(graph->keys, x, y));
}

static int compare_nodes(const void *a, const void *b, void *graph)
{
	return cost_graph__compare(graph, *(const u32 *)a, *(const u32 *)b);
}

static bool sort(struct cost_graph *graph)
{
	for (u32 key = 0; key < graph->keys->nr; key++) {
		bool seen = !cost__is_zero(graph->nodes[key].inclusive) ||
			    graph->nodes[key].calls || cost_graph__callees(graph, key).nr;

		if (seen && !vec__push(&graph->order, key))
			return false;
	}
	vec__sort(&graph->order, compare_nodes, graph);
	sort_calls(graph, &graph->by_caller, graph->keys->nr);
	sort_calls(graph, &graph->by_callee, graph->profile->functions.nr);
	return true;
}

struct cost_graph *cost_graph__new(const struct slice *slice, enum key_kind kind, GError **err)
{
	AUTO(cost_graph) *graph = g_new0(struct cost_graph, 1);

	graph->profile = slice->profile;
	graph->total = slice->total;
	graph->counted = slice->edges.nr;
	graph->keys = keys__new(slice->profile, kind, err);
	if (!graph->keys)
		return NULL;
	graph->nodes = calloc(graph->keys->nr, sizeof(*graph->nodes));
	if (graph->nodes) {
		add_self_costs(graph, slice);
		if ((graph->counted ? fill_from_edges : fill_from_stacks)(graph, slice) &&
		    sort(graph))
			return g_steal_pointer(&graph);
	}
	fail_memory(err);
	return NULL;
}

void cost_graph__free(struct cost_graph *graph)
{
	g_clear_pointer(&graph->keys, keys__free);
	free(graph->nodes);
	vec__release(&graph->order);
	intern__release(&graph->calls);
	buckets__release(&graph->by_caller);
	buckets__release(&graph->by_callee);
	g_free(graph);
}

struct id_range cost_graph__callers(const struct cost_graph *graph, u32 function)
{
	return buckets__get(&graph->by_callee, function);
}

struct id_range cost_graph__callees(const struct cost_graph *graph, u32 key)
{
	return buckets__get(&graph->by_caller, key);
}

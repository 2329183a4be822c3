// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts a function's cost at each of its lines and addresses. Under recursion, a sample counts
 * once.
 */
#include "util/analyze/annotate/annotate-internal.h"

#include "util/sample/spelling.h"

static u32 add_position(struct annotating *work, const char *file, u64 number)
{
	u32 position = intern_by(&work->positions, self,
				 &(struct position_cost){ file, number, .callee = NO_ID });

	work->out_of_memory |= position == NO_ID;
	return position;
}

static u32 line_position(struct annotating *work, const struct frame *frame)
{
	struct source_frames source = {};
	const struct source_frame *level;

	if (!frame->line && frame->address)
		source = annotating__source_at(work, frame->address);
	if (frame->inline_depth >= source.nr)
		return add_position(work, annotating__path(work, frame->file), frame->line);
	level = &source.at[source.nr - 1 - frame->inline_depth];
	return add_position(work, annotating__path(work, level->file), level->line);
}

static void add_call(struct annotating *work, u32 position, u32 callee, u64 cost)
{
	u32 call = intern_by(&work->calls, cost, &(struct position_call){ position, callee });

	if (call == NO_ID)
		work->out_of_memory = true;
	else
		work->calls.at[call].cost += cost;
}

/*
 * Lists @node and the nodes of the code that is inlined into it. It skips further copies of the
 * function itself, because each of those is listed on its own.
 */
static bool list_with_inlined(const struct forest *forest, u32 node, id_list *nodes)
{
	u32 function = forest__frame(forest, node)->function;

	for (u32 at = node; at < forest->nodes.at[node].end;) {
		const struct frame *frame = forest__frame(forest, at);

		if (at != node && (!frame->inline_depth || frame->function == function))
			at = forest->nodes.at[at].end;
		else if (!vec__push(nodes, at++))
			return false;
	}
	return true;
}

static void count_calls(struct annotating *work, u32 node, u32 line, u32 address)
{
	const struct forest *forest = work->annotator->index->forest;

	for (u32 child = node + 1; child < forest->nodes.at[node].end;
	     child = forest->nodes.at[child].end) {
		const struct frame *callee = forest__frame(forest, child);
		u64 cost = forest__total(forest, child).value;

		if (cost)
			add_call(work, line, callee->function, cost);
		if (cost && !callee->inline_depth)
			add_call(work, address, callee->function, cost);
	}
}

/* Returns the cost of the samples that end in @node, and of the waits that it has chosen. */
static u64 innermost_cost(const struct forest *forest, u32 node)
{
	u64 cost = forest__ending(forest, node).value;

	if (forest__frame(forest, node)->for_caller)
		return 0;
	for (u32 child = node + 1; child < forest->nodes.at[node].end;
	     child = forest->nodes.at[child].end)
		if (forest__frame(forest, child)->for_caller)
			cost += forest__total(forest, child).value;
	return cost;
}

static u32 function_of_host(const struct forest *forest, u32 node)
{
	while (forest__frame(forest, node)->inline_depth &&
	       !forest__is_root(forest, forest->nodes.at[node].parent))
		node = forest->nodes.at[node].parent;
	return forest__frame(forest, node)->function;
}

static void count_node(struct annotating *work, u32 node)
{
	const struct forest *forest = work->annotator->index->forest;
	const struct frame *frame = forest__frame(forest, node);
	u32 positions[] = { line_position(work, frame), add_position(work, NULL, frame->address) };
	u64 innermost = innermost_cost(forest, node), self = 0;

	if (work->out_of_memory)
		return;
	if (innermost && function_of_host(forest, node) == work->result->function)
		self = innermost;
	work->result->self += self;
	for (size_t i = 0; i < ARRAY_SIZE(positions); i++) {
		struct position_cost *position = &work->positions.at[positions[i]];

		position->self += self;
		position->innermost += innermost;
		if (node >= position->counted_until) {
			position->inclusive += forest__total(forest, node).value;
			position->counted_until = forest->nodes.at[node].end;
		}
	}
	count_calls(work, node, positions[0], positions[1]);
}

static int compare_ids(const void *a, const void *b, void *unused)
{
	return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

static void count_stacks(struct annotating *work)
{
	const struct function_index *index = work->annotator->index;
	struct id_range own = buckets__get(&index->nodes, work->result->function);
	const struct forest *forest = index->forest;
	id_list nodes = {};

	for (u32 i = 0, counted_until = 0; i < own.nr; i++) {
		work->out_of_memory |= !list_with_inlined(forest, own.at[i], &nodes);
		if (own.at[i] < counted_until)
			continue;
		work->result->inclusive += forest__total(forest, own.at[i]).value;
		counted_until = forest->nodes.at[own.at[i]].end;
	}
	vec__sort(&nodes, compare_ids, NULL);
	vec__for_each(node, &nodes)
		if (forest__total(forest, *node).value)
			count_node(work, *node);
	vec__release(&nodes);
}

static void count_edge(struct annotating *work, const struct edge *edge, u64 cost)
{
	const struct frame *frames = work->annotator->profile->frames.at;
	u32 callee = frames[edge->target].function;
	u32 positions[] = { line_position(work, &frames[edge->site]),
			    add_position(work, NULL, frames[edge->site].address) };

	if (callee != work->result->function)
		work->result->inclusive += cost;
	for (size_t i = 0; i < ARRAY_SIZE(positions) && !work->out_of_memory; i++) {
		work->positions.at[positions[i]].inclusive += cost;
		add_call(work, positions[i], callee, cost);
	}
}

static void count_edges(struct annotating *work)
{
	const struct function_index *index = work->annotator->index;
	struct id_range own = buckets__get(&index->edges, work->result->function);

	for (u32 i = 0; i < own.nr; i++) {
		u32 id = index->slice->edges.at[own.at[i]];
		u64 cost = column__get(&work->metric->edge_values, id);

		if (cost)
			count_edge(work, &work->annotator->profile->edges.at[id], cost);
	}
	/*
	 * Each call in a recursion includes the cost of all deeper levels, so the sums need a
	 * bound.
	 */
	work->result->inclusive = MIN(work->result->inclusive, work->metric->total_value);
	vec__for_each(position, &work->positions)
		position->inclusive = MIN(position->inclusive, work->result->inclusive);
}

static void choose_callees(struct annotating *work)
{
	const struct function *functions = work->annotator->profile->functions.at;

	vec__for_each(call, &work->calls) {
		struct position_cost *position = &work->positions.at[call->position];

		if (position->callee == NO_ID ||
		    (COMPARE(call->cost, position->callee_cost) ?:
			     strcmp(functions[position->callee].name,
				    functions[call->callee].name)) > 0) {
			position->callee = call->callee;
			position->callee_cost = call->cost;
		}
	}
}

bool annotating__count(struct annotating *work, GError **err)
{
	count_stacks(work);
	if (!work->annotator->profile->has_stacks)
		count_edges(work);
	choose_callees(work);
	return !work->out_of_memory || fail_memory(err);
}

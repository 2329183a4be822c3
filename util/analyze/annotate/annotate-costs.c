// SPDX-License-Identifier: GPL-2.0-only
/* A function's cost at each of its lines and addresses. Under recursion a sample counts once. */
#include "util/analyze/annotate/annotate-internal.h"

#include "util/sample/filter.h"

/* A stack, by id. It is inside when it ends in the function or in code inlined into that. */
struct annotated_stack {
	u64 self;
	u64 total;
	/* The nearest stack that is inside: this one or an ancestor. 0 for none. */
	u32 nearest;
	/* Spots, for a stack that is inside. */
	u32 line;
	u32 address;
};

static u32 add_spot(struct annotating *work, const char *file, u64 number)
{
	u32 spot = intern_by(&work->spots, self,
			     &(struct position_cost){ file, number, .callee = NO_ID });

	work->out_of_memory |= spot == NO_ID;
	return spot;
}

static u32 line_spot(struct annotating *work, const struct frame *frame)
{
	struct source_frames source = {};
	const struct source_frame *level;

	if (!frame->line && frame->address)
		source = annotating__source_at(work, frame->address);
	if (frame->inline_depth >= source.nr)
		return add_spot(work, annotating__path(work, frame->file), frame->line);
	level = &source.at[source.nr - 1 - frame->inline_depth];
	return add_spot(work, annotating__path(work, level->file), level->line);
}

static void add_call(struct annotating *work, u32 spot, u32 callee, u64 cost)
{
	u32 call = intern_by(&work->calls, cost, &(struct position_call){ spot, callee });

	if (call == NO_ID)
		work->out_of_memory = true;
	else
		work->calls.at[call].cost += cost;
}

static void sum_stacks(struct annotating *work, const struct filter *filter,
		       struct annotated_stack *nodes)
{
	const struct profile *profile = work->annotator->profile;

	for (u32 id = 0; id < profile->rows.nr; id++) {
		const struct row *row = &profile->rows.at[id];

		if (filter__has_context(filter, row->context) &&
		    filter__has_stack(filter, row->stack))
			nodes[row->stack].self += column__get(&work->metric->values, id);
	}
	for (u32 id = profile->stacks.nr - 1; id != EMPTY_STACK; id--) {
		nodes[id].total += nodes[id].self;
		nodes[profile->stacks.at[id].parent].total += nodes[id].total;
	}
}

static bool occurs_above(const struct annotating *work, const struct annotated_stack *nodes, u32 id,
			 u32 spot)
{
	const struct stack *stacks = work->annotator->profile->stacks.at;

	while ((id = nodes[stacks[id].parent].nearest))
		if (nodes[id].line == spot || nodes[id].address == spot)
			return true;
	return false;
}

static void count_inside(struct annotating *work, struct annotated_stack *nodes, u32 id,
			 const struct frame *frame)
{
	u32 parent = work->annotator->profile->stacks.at[id].parent;
	struct annotated_stack *node = &nodes[id];
	u32 spots[] = { line_spot(work, frame), add_spot(work, NULL, frame->address) };

	if (work->out_of_memory)
		return;
	node->nearest = id;
	node->line = spots[0];
	node->address = spots[1];
	work->result->self += node->self;
	if (!nodes[parent].nearest)
		work->result->inclusive += node->total;
	for (size_t i = 0; i < ARRAY_SIZE(spots); i++) {
		work->spots.at[spots[i]].self += node->self;
		if (!occurs_above(work, nodes, id, spots[i]))
			work->spots.at[spots[i]].inclusive += node->total;
	}
}

static void count_stack(struct annotating *work, struct annotated_stack *nodes, u32 id)
{
	const struct profile *profile = work->annotator->profile;
	const struct stack *stack = &profile->stacks.at[id];
	const struct frame *frame = &profile->frames.at[stack->frame];
	const struct annotated_stack *parent = &nodes[stack->parent];
	bool from_inside = stack->parent && parent->nearest == stack->parent;

	nodes[id].nearest = parent->nearest;
	if (from_inside)
		add_call(work, parent->line, frame->function, nodes[id].total);
	if (from_inside && !frame->inline_depth)
		add_call(work, parent->address, frame->function, nodes[id].total);
	if (frame->function == work->result->function || (from_inside && frame->inline_depth))
		count_inside(work, nodes, id, frame);
}

static void count_edge(struct annotating *work, const struct edge *edge, u64 cost)
{
	const struct frame *frames = work->annotator->profile->frames.at;
	u32 callee = frames[edge->target].function;
	u32 spots[] = { line_spot(work, &frames[edge->site]),
			add_spot(work, NULL, frames[edge->site].address) };

	if (callee != work->result->function)
		work->result->inclusive += cost;
	for (size_t i = 0; i < ARRAY_SIZE(spots) && !work->out_of_memory; i++) {
		work->spots.at[spots[i]].inclusive += cost;
		add_call(work, spots[i], callee, cost);
	}
}

static void count_edges(struct annotating *work, const struct filter *filter)
{
	const struct profile *profile = work->annotator->profile;

	for (u32 id = 0; id < profile->edges.nr; id++) {
		const struct edge *edge = &profile->edges.at[id];
		u64 cost = column__get(&work->metric->edge_values, id);

		if (cost && profile->frames.at[edge->site].function == work->result->function &&
		    filter__has_context(filter, edge->context))
			count_edge(work, edge, cost);
	}
	/* The edges of a recursion each hold the cost of all levels below. */
	work->result->inclusive = MIN(work->result->inclusive, work->metric->total_value);
	vec__for_each(spot, &work->spots)
		spot->inclusive = MIN(spot->inclusive, work->result->inclusive);
}

static void choose_callees(struct annotating *work)
{
	const struct function *functions = work->annotator->profile->functions.at;

	vec__for_each(call, &work->calls) {
		struct position_cost *spot = &work->spots.at[call->spot];

		if (spot->callee == NO_ID || (COMPARE(call->cost, spot->callee_cost) ?:
						      strcmp(functions[spot->callee].name,
							     functions[call->callee].name)) > 0) {
			spot->callee = call->callee;
			spot->callee_cost = call->cost;
		}
	}
}

bool annotating__count(struct annotating *work, GError **err)
{
	const struct profile *profile = work->annotator->profile;
	AUTO(filter) *filter = filter__new(profile, &work->annotator->read->selection, err);
	g_autofree struct annotated_stack *nodes =
		filter ? g_try_new0(struct annotated_stack, profile->stacks.nr) : NULL;

	if (!nodes)
		return filter && fail_memory(err);
	sum_stacks(work, filter, nodes);
	for (u32 id = 1; id < profile->stacks.nr; id++)
		if (nodes[id].total)
			count_stack(work, nodes, id);
	if (!profile->has_stacks)
		count_edges(work, filter);
	choose_callees(work);
	return !work->out_of_memory || fail_memory(err);
}

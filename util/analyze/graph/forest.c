// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/graph/forest.h"

#include "util/analyze/graph/buckets.h"

struct forest_builder {
	struct forest *forest;
	const struct slice *slice;
	const struct stack *stacks;
	/* These are the stacks of the group that is being added, each after its parent. */
	struct id_range order;
	/*
	 * Each stack has one number here. It is 0 outside the group. For a stack in the group it is
	 * first the size of its subtree, and later its node.
	 */
	u32 *numbers;
};

static void list_stack(struct forest_builder *builder, u32 stack)
{
	u32 *first = builder->order.at + builder->order.nr, *last = first;

	for (; stack && !builder->numbers[stack]; stack = builder->stacks[stack].parent) {
		builder->numbers[stack] = 1;
		*last++ = stack;
	}
	builder->order.nr += last - first;
	for (; first + 1 < last; first++) {
		stack = *--last;
		*last = *first;
		*first = stack;
	}
}

/* Until all of a node's children are placed, its @end is where the next one goes. */
static void place_stacks(struct forest_builder *builder)
{
	struct forest_node *nodes = builder->forest->nodes.at;
	const struct stack *stacks = builder->stacks;
	u32 root = builder->forest->nodes.nr, *numbers = builder->numbers;

	for (u32 i = builder->order.nr; i--;)
		numbers[stacks[builder->order.at[i]].parent] += numbers[builder->order.at[i]];
	numbers[EMPTY_STACK] = root;
	nodes[root] = (struct forest_node){ .parent = NO_ID, .end = root + 1 };
	vec__for_each(stack, &builder->order) {
		u32 parent = numbers[stacks[*stack].parent], node = nodes[parent].end;

		nodes[parent].end += numbers[*stack];
		nodes[node] = (struct forest_node){ parent, stacks[*stack].frame, node + 1 };
		numbers[*stack] = node;
	}
	builder->forest->nodes.nr = nodes[root].end;
}

/* Each new leaf holds its own cost in @before, until add_up() runs. */
static void add_leaves(struct forest_builder *builder, struct id_range rows)
{
	struct forest *forest = builder->forest;
	struct forest_node *nodes = forest->nodes.at;

	for (u32 i = 0; i < rows.nr; i++)
		nodes[builder->numbers[builder->slice->rows.at[rows.at[i]].stack]].first_leaf = 1;
	for (u32 node = builder->numbers[EMPTY_STACK]; node < forest->nodes.nr; node++) {
		bool is_leaf = nodes[node].first_leaf;

		nodes[node].first_leaf = forest->leaves.nr;
		forest->leaves.at[forest->leaves.nr] = (struct forest_leaf){ node };
		forest->leaves.nr += is_leaf;
	}
	for (u32 i = 0; i < rows.nr; i++) {
		const struct slice_row *row = &builder->slice->rows.at[rows.at[i]];
		struct forest_leaf *leaf =
			&forest->leaves.at[nodes[builder->numbers[row->stack]].first_leaf];

		leaf->host = builder->numbers[stack__host(forest->profile, row->stack)];
		cost__add(&leaf->before, row->cost);
	}
}

static bool add_group(struct forest_builder *builder, struct id_range rows)
{
	struct forest *forest = builder->forest;

	vec__for_each(stack, &builder->order)
		builder->numbers[*stack] = 0;
	builder->order.nr = 0;
	for (u32 i = 0; i < rows.nr; i++)
		list_stack(builder, builder->slice->rows.at[rows.at[i]].stack);
	if (!vec__reserve(&forest->nodes, (u64)forest->nodes.nr + builder->order.nr + 2))
		return false;
	place_stacks(builder);
	add_leaves(builder, rows);
	return true;
}

static void add_up(struct forest *forest)
{
	struct cost sum = {};

	vec__for_each(leaf, &forest->leaves) {
		struct cost own = leaf->before;

		leaf->before = sum;
		cost__add(&sum, own);
	}
	forest->leaves.at[forest->leaves.nr].before = sum;
	forest->nodes.at[forest->nodes.nr].first_leaf = forest->leaves.nr;
}

/* The lists are reserved at their likely size, because pages that stay untouched cost nothing. */
static bool reserve(struct forest_builder *builder, u32 nr_groups)
{
	u32 nr_stacks = builder->slice->profile->stacks.nr;

	builder->numbers = calloc(nr_stacks, sizeof(u32));
	builder->order.at = reallocarray(NULL, nr_stacks, sizeof(u32));
	return builder->numbers && builder->order.at &&
	       vec__reserve(&builder->forest->nodes, (u64)nr_stacks + nr_groups + 1) &&
	       vec__reserve(&builder->forest->leaves, (u64)builder->slice->rows.nr + 1);
}

struct forest *forest__new_grouped(const struct slice *slice, const u32 *groups, u32 nr_groups,
				   GError **err)
{
	AUTO(forest) *forest = g_new0(struct forest, 1);
	struct forest_builder builder = { forest, slice, slice->profile->stacks.at };
	struct buckets rows = {};
	bool ok = reserve(&builder, nr_groups) &&
		  buckets__fill(&rows, nr_groups, groups, slice->rows.nr);

	forest->profile = slice->profile;
	for (u32 group = 0; ok && group < nr_groups; group++)
		ok = add_group(&builder, buckets__get(&rows, group));
	buckets__release(&rows);
	free(builder.order.at);
	free(builder.numbers);
	if (!ok) {
		fail_memory(err);
		return NULL;
	}
	add_up(forest);
	return g_steal_pointer(&forest);
}

struct forest *forest__new(const struct slice *slice, GError **err)
{
	g_autofree u32 *groups = calloc(slice->rows.nr + 1, sizeof(u32));

	if (groups)
		return forest__new_grouped(slice, groups, 1, err);
	fail_memory(err);
	return NULL;
}

void forest__free(struct forest *forest)
{
	vec__release(&forest->nodes);
	vec__release(&forest->leaves);
	g_free(forest);
}

struct cost forest__self(const struct forest *forest, u32 node)
{
	struct cost self = {};

	for (u32 at = node; at < forest->nodes.at[node].end;) {
		if (forest__is_leaf(forest, at) && forest__host(forest, at) == node)
			cost__add(&self, forest__ending(forest, at));
		at = at == node || frame__has_host(forest__frame(forest, at)) ?
			     at + 1 :
			     forest->nodes.at[at].end;
	}
	return self;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/graph/forest.h"

#include "util/analyze/graph/buckets.h"

/* A node of the group being built, before it has its place. Parents come first. */
struct pending_node {
	u32 stack;
	u32 size;
	u32 node;
	u32 next_child_node;
};

struct forest_builder {
	struct forest *forest;
	const struct slice *slice;
	VEC(struct pending_node) drafts;
	/* By stack. Draft 0 is the root, so 0 also means none yet. */
	u32 *draft_of;
};

static bool draft_stack(struct forest_builder *builder, u32 leaf)
{
	const struct stack *stacks = builder->slice->profile->stacks.at;
	u32 missing = 0, stack;

	for (stack = leaf; stack && !builder->draft_of[stack]; stack = stacks[stack].parent)
		missing++;
	if (!vec__reserve(&builder->drafts, (u64)builder->drafts.nr + missing))
		return false;
	builder->drafts.nr += missing;
	stack = leaf;
	for (u32 i = builder->drafts.nr - 1; missing--; i--, stack = stacks[stack].parent) {
		builder->drafts.at[i] = (struct pending_node){ .stack = stack, .size = 1 };
		builder->draft_of[stack] = i;
	}
	return true;
}

static struct pending_node *parent_of(const struct forest_builder *builder,
				      const struct pending_node *draft)
{
	u32 parent = builder->slice->profile->stacks.at[draft->stack].parent;

	return &builder->drafts.at[builder->draft_of[parent]];
}

static bool place_drafts(struct forest_builder *builder)
{
	struct forest *forest = builder->forest;
	struct pending_node *drafts = builder->drafts.at;
	u32 root = forest->nodes.nr, count = builder->drafts.nr;

	if (!vec__reserve(&forest->nodes, (u64)root + count))
		return false;
	forest->nodes.nr += count;
	for (u32 i = count - 1; i > 0; i--)
		parent_of(builder, &drafts[i])->size += drafts[i].size;
	drafts[0].node = root;
	drafts[0].next_child_node = root + 1;
	forest->nodes.at[root] = (struct forest_node){ .parent = NO_ID, .end = root + count };
	for (struct pending_node *draft = drafts + 1; draft < drafts + count; draft++) {
		struct pending_node *parent = parent_of(builder, draft);

		draft->node = parent->next_child_node;
		draft->next_child_node = draft->node + 1;
		parent->next_child_node += draft->size;
		forest->nodes.at[draft->node] = (struct forest_node){
			.parent = parent->node,
			.frame = forest->profile->stacks.at[draft->stack].frame,
			.end = draft->node + draft->size,
		};
	}
	return true;
}

static bool add_group(struct forest_builder *builder, struct id_range rows)
{
	builder->drafts.nr = 0;
	if (!vec__push(&builder->drafts, (struct pending_node){ .size = 1 }))
		return false;
	for (u32 i = 0; i < rows.nr; i++)
		if (!draft_stack(builder, builder->slice->rows.at[rows.at[i]].stack))
			return false;
	if (!place_drafts(builder))
		return false;
	for (u32 i = 0; i < rows.nr; i++) {
		const struct slice_row *row = &builder->slice->rows.at[rows.at[i]];
		u32 node = builder->drafts.at[builder->draft_of[row->stack]].node;

		cost__add(&builder->forest->nodes.at[node].self, row->cost);
	}
	vec__for_each(draft, &builder->drafts)
		builder->draft_of[draft->stack] = 0;
	return true;
}

static void add_up(struct forest *forest)
{
	for (u32 i = forest->nodes.nr; i--;) {
		struct forest_node *node = &forest->nodes.at[i];

		cost__add(&node->total, node->self);
		if (node->parent != NO_ID)
			cost__add(&forest->nodes.at[node->parent].total, node->total);
	}
}

struct forest *forest__new_grouped(const struct slice *slice, const u32 *groups, u32 nr_groups,
				   GError **err)
{
	AUTO(forest) *forest = g_new0(struct forest, 1);
	struct forest_builder builder = { forest, slice };
	struct buckets rows = {};
	bool ok;

	forest->profile = slice->profile;
	builder.draft_of = calloc(slice->profile->stacks.nr, sizeof(u32));
	/* Growing would copy, while pages that are never touched cost nothing. */
	ok = builder.draft_of && vec__reserve(&builder.drafts, slice->profile->stacks.nr) &&
	     vec__reserve(&forest->nodes, (u64)slice->profile->stacks.nr + nr_groups) &&
	     buckets__fill(&rows, nr_groups, groups, slice->rows.nr);
	for (u32 group = 0; ok && group < nr_groups; group++)
		ok = add_group(&builder, buckets__get(&rows, group));
	buckets__release(&rows);
	vec__release(&builder.drafts);
	free(builder.draft_of);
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
	g_free(forest);
}

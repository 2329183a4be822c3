/* SPDX-License-Identifier: GPL-2.0-only */
/* Arranges the stacks of a slice as trees of frames, and gives the cost at and below each node. */
#ifndef PERFSF_ANALYZE_GRAPH_FOREST_H
#define PERFSF_ANALYZE_GRAPH_FOREST_H

#include "util/analyze/select/slice.h"

/* Nodes are in preorder, so the descendants of a node follow it, up to @end. */
struct forest_node {
	/* This is NO_ID in a root, which stands for a group of rows and has no frame. */
	u32 parent;
	u32 frame;
	u32 end;
	/* This is the index of the first leaf at or after this node. */
	u32 first_leaf;
};

/* A leaf is a node in which a sampled stack ends. It may have children too. */
struct forest_leaf {
	u32 node;
	/* This node gets the leaf's cost as its self cost: see stack__host(). */
	u32 host;
	/*
	 * This is the cost of all earlier leaves, so one subtraction gives the cost of a subtree.
	 */
	struct cost before;
};

struct forest {
	const struct profile *profile;
	/* Each list has one more item after its last, to mark where the last one ends. */
	VEC(struct forest_node) nodes;
	VEC(struct forest_leaf) leaves;
};

/* Makes a forest whose only root is node 0. @slice may be freed afterwards. */
struct forest *forest__new(const struct slice *slice, GError **err);
/* Makes one root for each group, in order. @groups has a number below @nr_groups for each row. */
struct forest *forest__new_grouped(const struct slice *slice, const u32 *groups, u32 nr_groups,
				   GError **err);
void forest__free(struct forest *forest);
DEFINE_AUTO(forest)

static inline bool forest__is_root(const struct forest *forest, u32 node)
{
	return forest->nodes.at[node].parent == NO_ID;
}

static inline const struct frame *forest__frame(const struct forest *forest, u32 node)
{
	return &forest->profile->frames.at[forest->nodes.at[node].frame];
}

/* Returns the cost of the stacks that end in the nodes from @first up to, but not in, @end. */
static inline struct cost forest__range_cost(const struct forest *forest, u32 first, u32 end)
{
	return cost__less(forest->leaves.at[forest->nodes.at[end].first_leaf].before,
			  forest->leaves.at[forest->nodes.at[first].first_leaf].before);
}

/* Returns the cost of the stacks that end in @node. */
static inline struct cost forest__ending(const struct forest *forest, u32 node)
{
	return forest__range_cost(forest, node, node + 1);
}

/* Returns the cost of the stacks that end in @node or below it. */
static inline struct cost forest__total(const struct forest *forest, u32 node)
{
	return forest__range_cost(forest, node, forest->nodes.at[node].end);
}

static inline bool forest__is_leaf(const struct forest *forest, u32 node)
{
	return forest->nodes.at[node + 1].first_leaf > forest->nodes.at[node].first_leaf;
}

/* Returns the node that gets the self cost of the stacks that end in @node, which is a leaf. */
static inline u32 forest__host(const struct forest *forest, u32 node)
{
	return forest->leaves.at[forest->nodes.at[node].first_leaf].host;
}

/* Returns the node whose source line gets the cost of the stacks that end in @node. */
static inline u32 forest__position(const struct forest *forest, u32 node)
{
	while (!forest__is_root(forest, forest->nodes.at[node].parent) &&
	       forest__frame(forest, node)->for_caller)
		node = forest->nodes.at[node].parent;
	return node;
}

/* Returns the self cost of @node: that of its own code and of the code inlined into it. */
struct cost forest__self(const struct forest *forest, u32 node);

#endif

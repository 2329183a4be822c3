/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Call trees that are built as they are opened. A forest holds a slice's stacks, and takes linear
 * time to make; any number of trees then read it, and pay only for the nodes that they expand.
 *
 *	forest = forest__new(slice, err);
 *	tree = call_tree__new(forest, keys, &(struct tree_options){ .function = NO_ID }, err);
 *	call_tree__expand(tree, TREE_ROOT, err);
 *	... tree->nodes.at[tree->nodes.at[TREE_ROOT].first_child + i] ...
 */
#ifndef PERFSF_ANALYZE_GRAPH_CALL_TREE_H
#define PERFSF_ANALYZE_GRAPH_CALL_TREE_H

#include "util/analyze/graph/buckets.h"
#include "util/analyze/graph/forest.h"
#include "util/profile/keys.h"

#define TREE_ROOT 0

struct tree_options {
	/* Children are callers. Otherwise they are callees. */
	bool bottom_up;
	/*
	 * NO_ID for everything: the root's children are the outermost frames, or bottom-up the
	 * innermost. Otherwise they are this function's frames (one node, under KEY_FUNCTION), from
	 * its outermost activation down, or from its innermost up.
	 */
	u32 function;
	/* Siblings come in the order of their keys, as in a flame graph, not the costliest first.
	 */
	bool by_name;
};

struct tree_node {
	/* NO_ID in the root. */
	u32 key;
	u32 parent;
	/* 0 in the root. */
	u32 depth;
	/* The node is shown by this frame. Unless keys are functions, it is the least one merged.
	 */
	u32 frame;
	struct cost total;
	/* This is the part of @total that no child has. For self cost, see call_tree__self(). */
	struct cost ending;

	/* Once expanded: the children are consecutive nodes. */
	bool expanded;
	u32 first_child;
	u32 nr_children;

	/* Private. */
	u32 first_member;
	u32 nr_members;
};

/* A forest node, with the part of its cost that belongs to a tree node. */
struct tree_member {
	u32 node;
	/* Private. */
	bool own;
	struct cost cost;
};

struct call_tree {
	/* Moves when a node is expanded: keep indices, not pointers. */
	VEC(struct tree_node) nodes;

	/* Private. */
	struct forest *forest;
	const struct keys *keys;
	struct tree_options options;
	VEC(struct tree_member) members;
	VEC(struct pending_member) steps;
	VEC(struct leaf_sum) own_leaves;
	u32 last_search;
};

/* @forest and @keys must outlive the tree. */
struct call_tree *call_tree__new(struct forest *forest, const struct keys *keys,
				 const struct tree_options *options, GError **err);

/*
 * The tree under a line of a report, as perf draws it: the whole stacks that end in @leaves, and
 * the others from @activations on. Each leaf is within an activation, if there are any. Both
 * lists are nodes of one group, in ascending order.
 */
struct call_tree *call_tree__new_for_entry(struct forest *forest, const struct keys *keys,
					   bool bottom_up, struct id_range activations,
					   struct id_range leaves, GError **err);
void call_tree__free(struct call_tree *tree);
DEFINE_AUTO(call_tree)

/* Makes the children of @node, unless it has them already. */
bool call_tree__expand(struct call_tree *tree, u32 node, GError **err);
/* Expands every node whose value is @least or more. A bottom-up tree can be very large. */
bool call_tree__expand_all(struct call_tree *tree, u64 least, GError **err);
/* Returns the node after @node in preorder, among those made so far, or TREE_ROOT at the end. */
u32 call_tree__next(const struct call_tree *tree, u32 node);
/* Returns the self cost of a node, in a top-down tree that call_tree__new() made. */
struct cost call_tree__self(const struct call_tree *tree, u32 node);

#endif

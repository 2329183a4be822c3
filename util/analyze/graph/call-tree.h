/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Builds call trees as they are opened. A forest holds a slice's stacks, and takes linear time to
 * make. Any number of trees then read it, and take time only for the nodes that they expand.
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
	/* With this, a node's children are its callers. Otherwise they are its callees. */
	bool bottom_up;
	/*
	 * With NO_ID the tree shows the whole profile, and the root's children are the outermost
	 * frames, or bottom-up the innermost. Otherwise the root's children are this function's
	 * frames. The tree then goes down from the function's outermost activation, or up from its
	 * innermost.
	 */
	u32 function;
};

struct tree_node {
	/* The key and the parent are NO_ID in the root. */
	u32 key;
	u32 parent;
	/* The root has depth 0. */
	u32 depth;
	/*
	 * The node is shown by this frame. Unless keys are functions, it is the least one merged.
	 */
	u32 frame;
	struct cost total;
	/* This is the part of @total that no child has. For self cost, see call_tree__self(). */
	struct cost ending;

	/* Once a node is expanded, its children are consecutive nodes. */
	bool expanded;
	u32 first_child;
	u32 nr_children;

	/* The remaining fields are private. */
	u32 first_member;
	u32 nr_members;
};

/* A member is a forest node, with the part of its cost that belongs to one tree node. */
struct tree_member {
	u32 node;
	/* This private field tells whether @cost is the own part of a table entry's cost. */
	bool own;
	struct cost cost;
};

struct call_tree {
	/* The array moves when a node is expanded, so keep indices and not pointers. */
	VEC(struct tree_node) nodes;

	/* The remaining fields are private. */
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
 * Makes the tree under a line of a report, as perf draws it. It has the whole of each stack that
 * ends in one of @leaves, and the other stacks from @activations on. If there are activations, each
 * leaf lies within one. Both lists have nodes of one group, in ascending order.
 */
struct call_tree *call_tree__new_for_entry(struct forest *forest, const struct keys *keys,
					   bool bottom_up, struct id_range activations,
					   struct id_range leaves, GError **err);
void call_tree__free(struct call_tree *tree);
DEFINE_AUTO(call_tree)

/* Makes the children of @node, unless it has them already. */
bool call_tree__expand(struct call_tree *tree, u32 node, GError **err);
/* Returns the node after @node in preorder, among those made so far, or TREE_ROOT at the end. */
u32 call_tree__next(const struct call_tree *tree, u32 node);
/* Returns the self cost of a node, in a top-down tree that call_tree__new() made. */
struct cost call_tree__self(const struct call_tree *tree, u32 node);

#endif

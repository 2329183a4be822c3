/* SPDX-License-Identifier: GPL-2.0-only */
/* The stacks of a slice as trees of frames, with the cost at and under each node. */
#ifndef PERFSF_ANALYZE_GRAPH_FOREST_H
#define PERFSF_ANALYZE_GRAPH_FOREST_H

#include "util/analyze/select/slice.h"

/* Nodes are in preorder: a node's descendants follow it, up to @end. */
struct forest_node {
	/* NO_ID in a root, which stands for a group of rows and has no frame. */
	u32 parent;
	u32 frame;
	u32 end;
	struct cost self;
	struct cost total;
};

struct forest {
	const struct profile *profile;
	VEC(struct forest_node) nodes;
};

/* One root, node 0. @slice may be freed afterwards. */
struct forest *forest__new(const struct slice *slice, GError **err);
/* One root for each group, in order. @groups has a number below @nr_groups for each row. */
struct forest *forest__new_grouped(const struct slice *slice, const u32 *groups, u32 nr_groups,
				   GError **err);
void forest__free(struct forest *forest);
DEFINE_AUTO(forest)

static inline bool forest__is_root(const struct forest *forest, u32 node)
{
	return forest->nodes.at[node].parent == NO_ID;
}

/* The node that holds the machine code of @node: itself, unless it is inlined. */
static inline u32 forest__host(const struct forest *forest, u32 node)
{
	const struct forest_node *nodes = forest->nodes.at;

	while (forest->profile->frames.at[nodes[node].frame].inline_depth &&
	       !forest__is_root(forest, nodes[node].parent))
		node = nodes[node].parent;
	return node;
}

#endif

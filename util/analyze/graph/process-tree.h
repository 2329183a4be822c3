/* SPDX-License-Identifier: GPL-2.0-only */
/* Arranges a profile's processes as a tree, and finds the chain of them that the end waited for. */
#ifndef PERFSF_ANALYZE_GRAPH_PROCESS_TREE_H
#define PERFSF_ANALYZE_GRAPH_PROCESS_TREE_H

#include "util/profile/profile.h"

struct process_node {
	const struct recorded_process *process;
	/* These lie within the recording. */
	u64 start, end;
	/* This includes the CPU time of all its descendants. */
	u64 total_cpu_time;
	u32 depth;
	bool is_critical;
};

struct process_tree {
	/* They are in preorder, and children are in the order of their start. */
	VEC(struct process_node) nodes;
	u64 start;
};

struct process_tree *process_tree__new(const struct profile *profile, GError **err);
void process_tree__free(struct process_tree *tree);
DEFINE_AUTO(process_tree)

#endif

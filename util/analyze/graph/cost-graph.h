/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Computes self cost, inclusive cost, callers and callees, from stacks or from edges. Recursion
 * counts once, and no cost exceeds the total. With KEY_FUNCTION, keys are function ids. With
 * KEY_FUNCTION_LINE or KEY_ADDRESS, the figures are by line or by instruction.
 */
#ifndef PERFSF_ANALYZE_GRAPH_COST_GRAPH_H
#define PERFSF_ANALYZE_GRAPH_COST_GRAPH_H

#include "util/analyze/graph/buckets.h"
#include "util/sample/spelling.h"
#include "util/analyze/select/slice.h"

struct graph_node {
	/* Inlined code counts for the function that holds it: see stack__host(). */
	struct cost self;
	/* Here inlined code counts where it is written, which suits a source line. */
	struct cost innermost;
	struct cost inclusive;
	/* This tells how often the function was called, which only edges record. */
	u64 calls;
	/*
	 * The function is in a cycle of edges, so @inclusive is an estimate, bounded by the cycle's
	 * cost.
	 */
	bool in_cycle;
};

struct graph_call {
	/* The caller is a key, and the callee is a function. */
	u32 caller;
	u32 callee;

	/* Of the frames that make this call, this is the first in the order of frame__compare(). */
	u32 site;
	/* Only edges record the number of calls. */
	u64 calls;
	struct cost cost;
};

struct cost_graph {
	const struct profile *profile;
	struct keys *keys;
	/* There is one node for each key. */
	struct graph_node *nodes;
	/*
	 * These keys have a cost or a call. They are sorted by inclusive cost, self cost and then
	 * name.
	 */
	id_list order;
	INTERN(struct graph_call) calls;
	struct cost total;
	/* The calls come from edges, and so have counts. */
	bool counted;

	/* The remaining fields are private. */
	struct buckets by_caller, by_callee;
};

/* @slice may be freed afterwards. */
struct cost_graph *cost_graph__new(const struct slice *slice, enum key_kind kind, GError **err);
void cost_graph__free(struct cost_graph *graph);
DEFINE_AUTO(cost_graph)

/* Compares two keys in the way that graph->order is sorted. */
int cost_graph__compare(const struct cost_graph *graph, u32 x, u32 y);

/* These give indices in graph->calls, the costliest first. */
struct id_range cost_graph__callers(const struct cost_graph *graph, u32 function);
struct id_range cost_graph__callees(const struct cost_graph *graph, u32 key);

#endif

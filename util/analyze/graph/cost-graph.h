/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Self and inclusive cost, callers and callees, from stacks or from edges alike. Recursion counts
 * once, and nothing exceeds the total. With KEY_FUNCTION, keys are function ids; with
 * KEY_FUNCTION_LINE or KEY_ADDRESS, the same figures are by line or by instruction.
 */
#ifndef PERFSF_ANALYZE_GRAPH_COST_GRAPH_H
#define PERFSF_ANALYZE_GRAPH_COST_GRAPH_H

#include "util/analyze/graph/buckets.h"
#include "util/sample/spelling.h"
#include "util/analyze/select/slice.h"

struct graph_node {
	/* As perf and `report` have it: inlined code counts for the function that holds it. */
	struct cost self;
	/* Inlined code counts for the inlined function. Either kind adds up to the total. */
	struct cost innermost;
	struct cost inclusive;
	/* How often the function was called; known from edges only. */
	u64 calls;
	/* Part of a cycle of edges: @inclusive is then an estimate, bounded by the cycle's cost. */
	bool in_cycle;
};

struct graph_call {
	/* A key, and a function. */
	u32 caller;
	u32 callee;

	/* The least of the frames that make this call. */
	u32 site;
	/* Known from edges only. */
	u64 calls;
	struct cost cost;
};

/* Indices in graph->calls, the costliest first. */
struct call_list {
	const u32 *at;
	u32 nr;
};

struct cost_graph {
	const struct profile *profile;
	struct keys *keys;
	/* By key. */
	struct graph_node *nodes;
	/* The keys that have a cost or a call: by inclusive cost, then self cost, then content. */
	id_list order;
	INTERN(struct graph_call) calls;
	struct cost total;
	/* The calls come from edges, and so have counts. */
	bool counted;

	/* Private. */
	struct buckets by_caller, by_callee;
};

/* @slice may be freed afterwards. */
struct cost_graph *cost_graph__new(const struct slice *slice, enum key_kind kind, GError **err);
void cost_graph__free(struct cost_graph *graph);
DEFINE_AUTO(cost_graph)

struct call_list cost_graph__callers(const struct cost_graph *graph, u32 function);
struct call_list cost_graph__callees(const struct cost_graph *graph, u32 key);

#endif

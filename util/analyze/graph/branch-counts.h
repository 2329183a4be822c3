/* SPDX-License-Identifier: GPL-2.0-only */
/* What the branches that were matched in one node of a branch history add up to. */
#ifndef PERFSF_ANALYZE_GRAPH_BRANCH_COUNTS_H
#define PERFSF_ANALYZE_GRAPH_BRANCH_COUNTS_H

#include "util/analyze/graph/call-tree.h"

struct branch_counts {
	/* Branches that arrived here. */
	u64 arrivals;
	u64 predicted;
	u64 aborted;
	/* Of those with a known type: bits by PERF_BR_*, and their enum branch_flag. */
	u32 types;
	u32 flags;
	bool forward_conditional, backward_conditional;

	/* Branches that left from here, and the cycles since the branch before. */
	u64 departures;
	u64 cycles;
	/* Repetitions of a loop that were folded into these, and the cycles that they took. */
	u64 iterations;
	u64 loop_cycles;
};

struct branch_counts call_tree__branch_counts(const struct call_tree *tree, u32 node);
/* As perf words them: " (predicted:50.0%)", " (cycles:4 iter:1 avg_cycles:9)" or nothing. */
void branch_counts__append(GString *out, const struct branch_counts *counts);

#endif

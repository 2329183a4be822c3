/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds up the branches that were merged into one node of a branch history. */
#ifndef PERFSF_ANALYZE_GRAPH_BRANCH_COUNTS_H
#define PERFSF_ANALYZE_GRAPH_BRANCH_COUNTS_H

#include "util/analyze/graph/call-tree.h"

struct branch_counts {
	/* These count the branches that arrived here. */
	u64 arrivals;
	u64 predicted;
	u64 aborted;
	/*
	 * For the arrivals whose type is known, @types has a bit for each PERF_BR_* value, and
	 * @flags has their enum branch_flag.
	 */
	u32 types;
	u32 flags;
	bool forward_conditional, backward_conditional;

	/*
	 * These count the branches that left from here, and the cycles since the branch before
	 * each.
	 */
	u64 departures;
	u64 cycles;
	/*
	 * These count the repetitions of loops that were folded into those branches, and their
	 * cycles.
	 */
	u64 iterations;
	u64 loop_cycles;
};

struct branch_counts call_tree__branch_counts(const struct call_tree *tree, u32 node);
/* Appends the counts in perf's words, such as " (predicted:50.0%)", or nothing. */
void branch_counts__append(GString *out, const struct branch_counts *counts);

#endif

// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/graph/branch-counts.h"

#include <linux/perf_event.h>

#include "util/sample/spelling.h"

static void count_arrivals(struct branch_counts *counts, const struct branch_end *branch, u64 times)
{
	counts->arrivals += times;
	counts->predicted += branch->flags & BRANCH_PREDICTED ? times : 0;
	counts->aborted += branch->flags & BRANCH_ABORT ? times : 0;
	if (!branch->type || !branch_type__name(branch->type))
		return;
	counts->types |= 1U << branch->type;
	counts->flags |= branch->flags;
	if (branch->type == PERF_BR_COND)
		*(branch->flags & BRANCH_BACKWARD ? &counts->backward_conditional :
						    &counts->forward_conditional) = true;
}

static void count_departures(struct branch_counts *counts, const struct branch_end *branch,
			     u64 times)
{
	counts->departures += times;
	counts->cycles += branch->cycles * times;
	counts->iterations += branch->iterations * times;
	counts->loop_cycles += branch->loop_cycles * times;
}

struct branch_counts call_tree__branch_counts(const struct call_tree *tree, u32 node)
{
	const struct profile *profile = tree->forest->profile;
	const struct tree_node *at = &tree->nodes.at[node];
	struct branch_counts counts = {};

	for (u32 i = 0; i < at->nr_members; i++) {
		const struct tree_member *member = &tree->members.at[at->first_member + i];
		u32 frame = tree->forest->nodes.at[member->node].frame;
		const struct branch_end *branch =
			&profile->branches.at[profile->frames.at[frame].branch];

		if (branch->flags & BRANCH_TARGET)
			count_arrivals(&counts, branch, member->cost.samples);
		if (branch->flags & BRANCH_SOURCE)
			count_departures(&counts, branch, member->cost.samples);
	}
	return counts;
}

static void append_arrivals(GString *out, const struct branch_counts *counts)
{
	g_string_append(out, counts->forward_conditional ? " COND_FWD" : "");
	g_string_append(out, counts->backward_conditional ? " COND_BWD" : "");
	for (u32 type = PERF_BR_COND + 1; branch_type__name(type); type++)
		if (counts->types & (1U << type))
			g_string_append_printf(out, " %s", branch_type__name(type));
	g_string_append(out, counts->flags & BRANCH_CROSSES_4K ? " CROSS_4K" : "");
	g_string_append(out, counts->flags & BRANCH_CROSSES_2M ? " CROSS_2M" : "");
	if (counts->predicted < counts->arrivals)
		g_string_append_printf(out, " predicted:%.1f%%",
				       percent_of(counts->predicted, counts->arrivals));
	if (counts->aborted)
		g_string_append_printf(out, " abort:%.1f%%",
				       percent_of(counts->aborted, counts->arrivals));
}

static void append_departures(GString *out, const struct branch_counts *counts)
{
	if (!counts->departures)
		return;
	if (counts->cycles >= counts->departures)
		g_string_append_printf(out, " cycles:%" PRIu64,
				       counts->cycles / counts->departures);
	if (counts->iterations >= counts->departures)
		g_string_append_printf(out, " iter:%" PRIu64 " avg_cycles:%" PRIu64,
				       counts->iterations / counts->departures,
				       counts->loop_cycles / counts->iterations);
}

void branch_counts__append(GString *out, const struct branch_counts *counts)
{
	size_t start = out->len;

	append_arrivals(out, counts);
	append_departures(out, counts);
	if (!counts->arrivals && !counts->departures)
		g_string_append(out, " calltrace");
	if (out->len > start)
		g_string_append_c(g_string_insert_c(out, (gssize)start + 1, '('), ')');
}

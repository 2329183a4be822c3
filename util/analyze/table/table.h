/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Computes the table of a report, which has self and inclusive cost for each distinct value of the
 * sort keys.
 */
#ifndef PERFSF_ANALYZE_TABLE_TABLE_H
#define PERFSF_ANALYZE_TABLE_TABLE_H

#include "util/analyze/graph/cost-graph.h"
#include "util/analyze/graph/call-tree.h"
#include "util/analyze/table/sort-keys.h"

struct table_options {
	const struct sort_order *order;
	const struct selection *selection;
	/* Callers get entries too, and entries are sorted by inclusive cost. */
	bool children;
	/* report_table__tree() will be used. */
	bool trees;
	/* Fill table->graph. */
	bool graph;
	/*
	 * The key "parent" looks for this pattern. With @only_with_parent, samples without a match
	 * are left out.
	 */
	GRegex *parent;
	bool only_with_parent;
	bool only_named;
};

struct report_entry {
	/* These private fields identify the values of the entry's keys, as table.c describes. */
	u32 group;
	u32 place;

	/* This is the least depth at which the entry occurs in any stack. */
	u32 depth;
	/* This is the function that the keys name, or NO_ID if they name none. */
	u32 function;
	/* These are private. They are nodes, and start the lists in struct report_table. */
	u32 last_node;
	u32 last_leaf;
};

struct entry_cost {
	struct cost self;
	/* Each sample counts once, however often the entry is in its stack. */
	struct cost children;
	/* This is the part of the self cost that was in the kernel's code. */
	u64 in_kernel;
};

/* A column holds the costs of one metric. */
struct table_column {
	struct slice *slice;
	VEC(struct entry_cost) costs;
	/* This is the sum of the entries' self costs. */
	struct cost selected;
};

struct report_table {
	const struct profile *profile;
	struct table_options options;
	/* The first column decides the order, and the trees and the graph are of its metric. */
	struct table_column *columns;
	u32 nr_columns;
	INTERN(struct report_entry) entries;
	/* This lists the entries, the costliest first. */
	id_list order;
	/*
	 * The graph is by function. A table that was made from edges has it even without
	 * options.graph.
	 */
	struct cost_graph *graph;

	/* The remaining fields are private. */
	struct sort_value *values;
	struct forest *forest;
	/*
	 * Each entry has a list of its nodes and a list of its leaves, from the last to the first.
	 * These give the next item for each node and for each leaf, and 0 ends a list.
	 */
	u32 *earlier_node;
	u32 *earlier_leaf;
};

/* Where @profile has only edges and the options need stacks, they are estimated. */
struct report_table *report_table__new(struct profile *profile, struct id_range metrics,
				       const struct table_options *options, GError **err);
void report_table__free(struct report_table *table);
DEFINE_AUTO(report_table)

struct call_tree *report_table__tree(const struct report_table *table, u32 entry,
				     const struct keys *keys, bool bottom_up, GError **err);

/* Returns the entry's values, one for each sort key. */
static inline const struct sort_value *report_table__values(const struct report_table *table,
							    u32 entry)
{
	return &table->values[(size_t)entry * table->options.order->nr];
}

static inline struct entry_cost report_table__cost(const struct report_table *table, u32 metric,
						   u32 entry)
{
	const struct table_column *at = &table->columns[metric];

	return entry < at->costs.nr ? at->costs.at[entry] : (struct entry_cost){};
}

/* Returns the cost by which entries are sorted. */
static inline struct cost report_table__weight(const struct report_table *table, u32 metric,
					       u32 entry)
{
	struct entry_cost cost = report_table__cost(table, metric, entry);

	return table->options.children ? cost.children : cost.self;
}

#endif

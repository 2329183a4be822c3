/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns stacks into a sorted list of self costs, calls and jumps, each at one position in the code.
 * A stack charges its cost only to the call into the outermost activation of each routine, so the
 * calls to a routine add up to its inclusive cost.
 */
#ifndef PERFSF_ANALYZE_RECORDS_COST_RECORDS_H
#define PERFSF_ANALYZE_RECORDS_COST_RECORDS_H

#include "util/analyze/records/routines.h"
#include "util/sample/options.h"
#include "util/sample/spelling.h"

struct code_position {
	const char *file;
	u64 address;
	u32 line;
	u32 routine;
};

enum cost_record_kind {
	COST_RECORD_SELF,
	COST_RECORD_CALL,
	COST_RECORD_JUMP,
	COST_RECORD_CONDITIONAL_JUMP
};

struct cost_record {
	struct code_position from;
	struct code_position to;
	enum cost_record_kind kind;
	/* This counts the calls, or the executions of a jump. */
	u64 count;
	u64 taken;
	/* There is one cost for each column. */
	const u64 *costs;
};

/* A part is the share of the profile that is gathered together, such as one thread. */
struct profile_part {
	/* This is any one of the part's contexts. */
	u32 context;
	id_list rows;
	id_list edges;
	id_list jumps;
};

struct cost_records_options {
	/* This tells where the objects are. */
	const struct read_options *read;
	/*
	 * This is the only metric to count. With NO_ID, all count that are not derived from others.
	 */
	u32 metric;
	/* Costs are numbers of samples, and not sums of periods. */
	bool by_samples;
};

/* The tables from which records are made. */
enum record_origin {
	ORIGIN_ROW,
	ORIGIN_STACK,
	ORIGIN_EDGE,
	ORIGIN_JUMP
};

/* Consecutive ids in one table, whose records all start in the routine that has this rank. */
struct origin_run {
	u32 rank;
	enum record_origin origin;
	u32 first;
	u32 nr;
};

struct unmerged_record;

struct cost_records {
	const struct profile *profile;
	struct cost_records_options options;
	const struct routines *routines;
	/* These are the metrics that have a column. */
	id_list columns;

	/* These describe the part that was last gathered. There is one total for each column. */
	VEC(struct origin_run) runs;
	u64 *totals;

	/* The remaining fields are private. Only one routine's records are held at a time. */
	VEC(struct unmerged_record) of_routine;
	id_list order;
	u64 *costs;
	/* For each of @columns, this shares the values or the samples of its metric. */
	column *row_costs;
	id_list touched_stacks;
	/* This has the start of each frame's instruction. The rest have an item for each stack. */
	u64 *addresses;
	bool *outermost_activation;
	bool *outermost_call;
	bool *touched;
	u64 *sums;
};

struct cost_records *cost_records__new(const struct routines *routines,
				       const struct cost_records_options *options, GError **err);
void cost_records__free(struct cost_records *records);
DEFINE_AUTO(cost_records)

bool cost_records__gather(struct cost_records *records, const struct profile_part *part,
			  GError **err);
/* Calls @visit in order for the records of the part that was last gathered. */
bool cost_records__for_each(struct cost_records *records,
			    void (*visit)(const struct cost_record *record, void *context),
			    void *context, GError **err);

#endif

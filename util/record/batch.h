/* SPDX-License-Identifier: GPL-2.0-only */
/* Records taken out of the rings, on their way to the thread that unwinds and stores them. */
#ifndef PERFSF_RECORD_BATCH_H
#define PERFSF_RECORD_BATCH_H

#include "util/record/plan.h"

struct batch_entry {
	u64 time;
	/* In words. */
	u32 offset;
	/* Where the unfilled part of a stack copy was left out, the size that it had; else 0. */
	u16 stack_room;
};

/* Zeroed is empty. */
struct batch {
	VEC(u64) words;
	VEC(struct batch_entry) entries;
	u64 latest;
	bool has_mapping;
	/* When it was closed, by the clock of the records. */
	u64 closed_at;
	/* The user asked for a new file after it. */
	bool rotate;
	bool is_last;
};

/* Adds what the rings hold. @opened has the events of @plan. False when memory runs out. */
bool batch__drain(struct batch *batch, struct rings *rings, const struct plan *plan,
		  const struct recording *opened);
/* Sorts @batch by time, and moves what is later than @limit to @rest, which is empty. */
bool batch__split(struct batch *batch, u64 limit, struct batch *rest);
void batch__clear(struct batch *batch);
void batch__free(struct batch *batch);

static inline union perf_event *batch__record(const struct batch *batch,
					      const struct batch_entry *entry)
{
	return (union perf_event *)&batch->words.at[entry->offset];
}

static inline size_t batch__size(const struct batch *batch)
{
	return batch->words.nr * sizeof(u64);
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Records taken out of the rings, on their way to the thread that unwinds and stores them. */
#ifndef PERFSF_CAPTURE_HAUL_H
#define PERFSF_CAPTURE_HAUL_H

#include "util/capture/plan.h"

struct haul_entry {
	u64 time;
	/* In words. */
	u32 offset;
	/* Where the unfilled part of a stack copy was left out, the size that it had; else 0. */
	u16 stack_room;
};

/* Zeroed is empty. */
struct haul {
	VEC(u64) words;
	VEC(struct haul_entry) entries;
	u64 latest;
	bool has_mapping;
	/* When it was closed, by the clock of the records. */
	u64 closed_at;
	/* The user asked for a new file after it. */
	bool rotate;
	/* The events were enabled just before. */
	bool sampling_began;
	bool is_last;
};

/* Adds what the rings hold. @opened has the events of @plan. False when memory runs out. */
bool haul__drain(struct haul *haul, struct rings *rings, const struct plan *plan,
		 const struct recording *opened);
/* Sorts @haul by time, and moves what is later than @limit to @rest, which is empty. */
bool haul__split(struct haul *haul, u64 limit, struct haul *rest);
void haul__clear(struct haul *haul);
void haul__free(struct haul *haul);

static inline union perf_event *haul__record(const struct haul *haul,
					     const struct haul_entry *entry)
{
	return (union perf_event *)&haul->words.at[entry->offset];
}

static inline size_t haul__size(const struct haul *haul)
{
	return haul->words.nr * sizeof(u64);
}

#endif

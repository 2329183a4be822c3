/* SPDX-License-Identifier: GPL-2.0-only */
/* Replays allocation events over a map of the live blocks, and sums them by location. */
#ifndef PERFSF_IMPORT_HEAP_REPLAY_H
#define PERFSF_IMPORT_HEAP_REPLAY_H

#include "util/base/block-map.h"
#include "util/base/error.h"
#include "util/profile/memprof.h"

#define REPLAY_BATCH_SIZE 32

/* These go on from enum memprof_kind, and count in no table. */
enum replayed_kind {
	/* The new block was there before the first event. */
	REPLAY_RESTATE = NR_MEMPROF_KINDS,
	/* The new block is what remains of the one that was released last, if that was known. */
	REPLAY_REST,
	/* The old block's process has ended. It stays live, but counts for no later peak. */
	REPLAY_LEAK,
};

struct replayed_event {
	u32 kind, location, process;
	/* The number of events that it stands for. */
	u32 count;
	/* It is the first half of a reallocation, which the second counts. */
	bool only_releases;
	/* An address is 0 if there is no such block. */
	u64 old_address, old_size;
	u64 new_address, new_size;
};

struct location_totals {
	struct memprof_counts counts[NR_MEMPROF_KINDS];
	u64 live, leaked, restated;
	u64 allocs;
	u64 frees;
	/*
	 * The bytes held at the peak that @peak_event reached. At any later peak, @live were held.
	 */
	u64 at_peak;
	u64 peak_event;
};

/* Start with zeros. */
struct heap_replay {
	/* The array is indexed by location. */
	VEC(struct location_totals) totals;
	INTERN(struct memprof_override) overrides;
	u64 heap_bytes, leaked_bytes, peak_bytes;
	/* Events are counted from 1. */
	u64 nr_events, peak_event;
	bool lacks_overrides;

	/* Private. */
	struct block_map blocks;
	u64 all_bytes, nr_applied;
	u32 last_owner;
	/* Events wait here while their slots in @blocks are fetched into the cache. */
	struct replayed_event batch[REPLAY_BATCH_SIZE];
};

void heap_replay__release(struct heap_replay *replay);
/* Applies the events that wait. */
bool heap_replay__flush(struct heap_replay *replay, GError **err);
/* Does the same, and then sets each location's at_peak and adds its leaks to what is live. */
bool heap_replay__finish(struct heap_replay *replay, u32 nr_locations, GError **err);

static inline bool heap_replay__add(struct heap_replay *replay, const struct replayed_event *event,
				    GError **err)
{
	if (unlikely(event->location == NO_ID) ||
	    (unlikely(!replay->blocks.slots) && !block_map__grow(&replay->blocks)))
		return fail_memory(err);
	if (__builtin_add_overflow(replay->all_bytes, event->new_size, &replay->all_bytes) ||
	    __builtin_add_overflow(replay->all_bytes, event->old_size, &replay->all_bytes))
		return fail(err, "the sizes add up to more than 64 bits");
	block_map__prefetch(&replay->blocks, event->old_address, event->process);
	block_map__prefetch(&replay->blocks, event->new_address, event->process);
	replay->batch[replay->nr_events++ % REPLAY_BATCH_SIZE] = *event;
	return replay->nr_events % REPLAY_BATCH_SIZE || heap_replay__flush(replay, err);
}

#endif

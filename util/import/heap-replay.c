// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/heap-replay.h"

void heap_replay__release(struct heap_replay *replay)
{
	block_map__release(&replay->blocks);
	vec__release(&replay->totals);
	intern__release(&replay->overrides);
}

/* Saves what the location held at the last peak, because its live bytes are about to change. */
static struct location_totals *totals_to_change(struct heap_replay *replay, u32 location)
{
	struct location_totals *totals = &replay->totals.at[location];

	if (totals->peak_event != replay->peak_event) {
		totals->peak_event = replay->peak_event;
		totals->at_peak = totals->live;
	}
	return totals;
}

static struct location_totals *subtract_block(struct heap_replay *replay,
					      const struct live_block *block)
{
	struct location_totals *totals = totals_to_change(replay, block->owner);

	totals->live -= block->size;
	replay->heap_bytes -= block->size;
	return totals;
}

static void count(struct memprof_counts *counts, u64 events, u64 added, u64 removed)
{
	counts->events += events;
	counts->added += added;
	counts->removed += removed;
}

static bool count_override(struct heap_replay *replay, const struct replayed_event *event,
			   const struct live_block *block)
{
	u32 id =
		intern_by(&replay->overrides, counts,
			  &(struct memprof_override){ event->location, block->owner, event->kind });

	if (id != NO_ID)
		count(&replay->overrides.at[id].counts, block->count, event->new_size, block->size);
	return id != NO_ID;
}

static bool release_block(struct heap_replay *replay, const struct replayed_event *event)
{
	struct live_block *block =
		block_map__find(&replay->blocks, event->old_address, event->process);

	replay->last_owner = block->address ? block->owner + 1 : 0;
	if (!block->address)
		return true;
	if (unlikely(event->kind == REPLAY_LEAK)) {
		subtract_block(replay, block)->leaked += block->size;
		replay->leaked_bytes += block->size;
	} else if (replay->lacks_overrides || count_override(replay, event, block)) {
		subtract_block(replay, block)->frees += block->count;
	} else {
		return false;
	}
	block_map__remove(&replay->blocks, block);
	return true;
}

static bool acquire_block(struct heap_replay *replay, const struct replayed_event *event, u32 owner)
{
	struct location_totals *totals;
	struct live_block *block;

	if (!block_map__reserve(&replay->blocks))
		return false;
	block = block_map__find(&replay->blocks, event->new_address, event->process);
	if (unlikely(block->address))
		subtract_block(replay, block)->frees += block->count;
	else
		replay->blocks.nr++;
	*block = (struct live_block){ event->new_address, event->new_size, event->process, owner,
				      event->count };
	totals = totals_to_change(replay, owner);
	totals->live += event->new_size;
	totals->allocs += event->count;
	replay->heap_bytes += event->new_size;
	if (replay->heap_bytes > replay->peak_bytes) {
		replay->peak_bytes = replay->heap_bytes;
		replay->peak_event = replay->nr_applied;
	}
	return true;
}

static bool apply_uncounted(struct heap_replay *replay, const struct replayed_event *event)
{
	if (event->kind == REPLAY_LEAK)
		return release_block(replay, event);
	if (event->kind == REPLAY_REST)
		return !replay->last_owner || acquire_block(replay, event, replay->last_owner - 1);
	replay->totals.at[event->location].restated += event->new_size;
	return acquire_block(replay, event, event->location);
}

static bool apply(struct heap_replay *replay, const struct replayed_event *event)
{
	struct memprof_counts *counts;

	if (unlikely(event->location >= replay->totals.nr) &&
	    !vec__pad(&replay->totals, event->location + 1))
		return false;
	replay->nr_applied++;
	if (unlikely(event->kind >= NR_MEMPROF_KINDS))
		return apply_uncounted(replay, event);
	counts = &replay->totals.at[event->location].counts[event->kind];
	count(counts, event->only_releases ? 0 : event->count, event->new_size, event->old_size);
	return (!event->old_address || release_block(replay, event)) &&
	       (!event->new_address || acquire_block(replay, event, event->location));
}

bool heap_replay__flush(struct heap_replay *replay, GError **err)
{
	while (replay->nr_applied < replay->nr_events)
		if (!apply(replay, &replay->batch[replay->nr_applied % REPLAY_BATCH_SIZE]))
			return fail_memory(err);
	return true;
}

bool heap_replay__finish(struct heap_replay *replay, u32 nr_locations, GError **err)
{
	if (!heap_replay__flush(replay, err))
		return false;
	block_map__release(&replay->blocks);
	if (!vec__pad(&replay->totals, nr_locations))
		return fail_memory(err);
	for (u32 location = 0; location < replay->totals.nr; location++) {
		struct location_totals *totals = totals_to_change(replay, location);

		totals->live += totals->leaked;
	}
	return true;
}

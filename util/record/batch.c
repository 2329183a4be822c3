// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/batch.h"

#define RECORD_WORDS (MAX_RECORD_SIZE / sizeof(u64) + 1)
/* A smaller record is not worth parsing for a stack copy. */
#define LARGE_RECORD 4096

static union perf_event *room_for_record(struct batch *batch)
{
	if (!vec__reserve(&batch->words, batch->words.nr + RECORD_WORDS))
		return NULL;
	return (union perf_event *)&batch->words.at[batch->words.nr];
}

/* Accepts the record that was put in the room. */
static bool accept_record(struct batch *batch, struct batch_entry entry)
{
	const union perf_event *record;

	entry.offset = batch->words.nr;
	record = batch__record(batch, &entry);
	batch->words.nr += (record->header.size + sizeof(u64) - 1) / sizeof(u64);
	batch->latest = MAX(batch->latest, entry.time);
	batch->has_mapping |= record->header.type == PERF_RECORD_MMAP2;
	return vec__push(&batch->entries, entry);
}

/* The kernel skips what lies past the end of the stack, and so most of a copy is never written. */
static void copy_filled_part(union perf_event *to, const union perf_event *from,
			     const struct sample *sample)
{
	size_t stack_at = sample->stack.data - (const u8 *)from;
	size_t tail_at = stack_at + sample->stack_room, tail_size = from->header.size - tail_at;
	u64 kept = (sample->stack.size + sizeof(u64) - 1) & ~(sizeof(u64) - 1);

	memmove(to, from, stack_at + kept);
	memmove((u8 *)to + stack_at + kept, (const u8 *)from + tail_at, tail_size);
	memcpy((u8 *)to + stack_at - sizeof(kept), &kept, sizeof(kept));
	to->header.size = stack_at + kept + tail_size;
}

/* @from may be @to. Returns the room that a shortened stack copy had, or 0. */
static u16 copy_record(union perf_event *to, const union perf_event *from, const struct plan *plan,
		       const struct recording *opened)
{
	struct record record;

	if (from->header.type == PERF_RECORD_SAMPLE && from->header.size >= LARGE_RECORD &&
	    record__parse(&record, opened, from) && record.sample.stack.size &&
	    plan->events.at[record.sample.event->index].unwound) {
		copy_filled_part(to, from, &record.sample);
		return record.sample.stack_room;
	}
	memmove(to, from, from->header.size);
	return 0;
}

static bool drain_ring(struct batch *batch, struct ring *ring, const struct plan *plan,
		       const struct recording *opened)
{
	/* One lap at most, or a fast writer would keep us from the other rings. */
	for (size_t taken = 0; taken < ring->size;) {
		union perf_event *room = room_for_record(batch);
		const union perf_event *record = room ? ring__read(ring, room) : NULL;
		struct batch_entry entry = {};

		if (!record)
			return room;
		taken += record->header.size;
		entry.stack_room = copy_record(room, record, plan, opened);
		ring__consume(ring);
		if (!record__time(opened, room, &entry.time))
			entry.time = batch->latest;
		if (!accept_record(batch, entry))
			return false;
	}
	return true;
}

bool batch__drain(struct batch *batch, struct rings *rings, const struct plan *plan,
		  const struct recording *opened)
{
	vec__for_each(ring, &rings->all)
		if (ring__start_reading(ring) && !drain_ring(batch, ring, plan, opened))
			return false;
	return true;
}

static int compare_entries(const void *left, const void *right, void *context)
{
	const struct batch_entry *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->offset, b->offset);
}

bool batch__split(struct batch *batch, u64 limit, struct batch *rest)
{
	u32 kept = batch->entries.nr;

	vec__sort(&batch->entries, compare_entries, NULL);
	while (kept && batch->entries.at[kept - 1].time > limit)
		kept--;
	rest->latest = batch->latest;
	for (u32 i = kept; i < batch->entries.nr; i++) {
		const union perf_event *record = batch__record(batch, &batch->entries.at[i]);
		union perf_event *room = room_for_record(rest);

		if (!room)
			return false;
		memcpy(room, record, record->header.size);
		if (!accept_record(rest, batch->entries.at[i]))
			return false;
	}
	batch->entries.nr = kept;
	return true;
}

void batch__clear(struct batch *batch)
{
	batch->words.nr = batch->entries.nr = 0;
	batch->has_mapping = batch->rotate = false;
}

void batch__free(struct batch *batch)
{
	vec__release(&batch->words);
	vec__release(&batch->entries);
	g_free(batch);
}

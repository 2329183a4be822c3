// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/haul.h"

#define RECORD_WORDS (MAX_RECORD_SIZE / sizeof(u64) + 1)
/* A smaller record is not worth parsing for a stack copy. */
#define LARGE_RECORD 4096

static union perf_event *room_for_record(struct haul *haul)
{
	if (!vec__reserve(&haul->words, haul->words.nr + RECORD_WORDS))
		return NULL;
	return (union perf_event *)&haul->words.at[haul->words.nr];
}

/* Accepts the record that was put in the room. */
static bool accept_record(struct haul *haul, struct haul_entry entry)
{
	const union perf_event *record;

	entry.offset = haul->words.nr;
	record = haul__record(haul, &entry);
	haul->words.nr += (record->header.size + sizeof(u64) - 1) / sizeof(u64);
	haul->latest = MAX(haul->latest, entry.time);
	haul->has_mapping |= record->header.type == PERF_RECORD_MMAP2;
	return vec__push(&haul->entries, entry);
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

static bool drain_ring(struct haul *haul, struct ring *ring, const struct plan *plan,
		       const struct recording *opened)
{
	/* One lap at most, or a fast writer would keep us from the other rings. */
	for (size_t taken = 0; taken < ring->size;) {
		union perf_event *room = room_for_record(haul);
		const union perf_event *record = room ? ring__read(ring, room) : NULL;
		struct haul_entry entry = {};

		if (!record)
			return room;
		taken += record->header.size;
		entry.stack_room = copy_record(room, record, plan, opened);
		ring__consume(ring);
		if (!record__time(opened, room, &entry.time))
			entry.time = haul->latest;
		if (!accept_record(haul, entry))
			return false;
	}
	return true;
}

bool haul__drain(struct haul *haul, struct rings *rings, const struct plan *plan,
		 const struct recording *opened)
{
	vec__for_each(ring, &rings->all)
		if (ring__start_reading(ring) && !drain_ring(haul, ring, plan, opened))
			return false;
	return true;
}

static int compare_entries(const void *left, const void *right, void *context)
{
	const struct haul_entry *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->offset, b->offset);
}

bool haul__split(struct haul *haul, u64 limit, struct haul *rest)
{
	u32 kept = haul->entries.nr;

	vec__sort(&haul->entries, compare_entries, NULL);
	while (kept && haul->entries.at[kept - 1].time > limit)
		kept--;
	rest->latest = haul->latest;
	for (u32 i = kept; i < haul->entries.nr; i++) {
		const union perf_event *record = haul__record(haul, &haul->entries.at[i]);
		union perf_event *room = room_for_record(rest);

		if (!room)
			return false;
		memcpy(room, record, record->header.size);
		if (!accept_record(rest, haul->entries.at[i]))
			return false;
	}
	haul->entries.nr = kept;
	return true;
}

void haul__clear(struct haul *haul)
{
	haul->words.nr = haul->entries.nr = 0;
	haul->has_mapping = haul->rotate = haul->sampling_began = false;
}

void haul__free(struct haul *haul)
{
	vec__release(&haul->words);
	vec__release(&haul->entries);
	g_free(haul);
}

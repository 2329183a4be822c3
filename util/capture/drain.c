// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/drain.h"

#include "util/capture/heap-source.h"
#include "util/perfdata/named-record.h"
#include "util/stream/track.h"

#define ROOM_WORDS (2 + MAX_RECORD_SIZE / sizeof(u64))
/* A probe whose hits are all filtered out may report codes without end. */
#define MAX_HELD_SIZE (16 << 20)
/* A smaller record is not worth parsing to look for a stack copy. */
#define LARGE_RECORD 4096
/* This is large enough to spread the cost of a wake-up, and small enough for the CPU's cache. */
#define SUBMIT_SIZE (512 << 10)
/* After this many threads have ended, the period for new ones may have to change. */
#define SUBMIT_EXITS 32

/* Room at the end of @batch for any record and its reports. NULL when memory runs out. */
static struct drained_record *room_in(struct raw_batch *batch, u32 report_size)
{
	if (!vec__reserve(&batch->words, batch->words.nr + ROOM_WORDS + report_size / sizeof(u64)))
		return NULL;
	batch->words.at[batch->words.nr] = 0;
	return (struct drained_record *)&batch->words.at[batch->words.nr];
}

static u32 words_of(const struct drained_record *record)
{
	return 1 + (record->raw.header.size + sizeof(u64) - 1) / sizeof(u64) +
	       (record->report_size + sizeof(u64) - 1) / sizeof(u64);
}

/* Keeps the record that was put in the room, and returns its start. */
static u32 keep_record(struct raw_batch *batch, const struct drained_record *record)
{
	u32 start = batch->words.nr;

	batch->words.nr += words_of(record);
	return start;
}

/* A batch moves as it grows, so the order holds starts. They count from 1, to differ from NULL. */
static void *start_to_item(u32 start)
{
	return GUINT_TO_POINTER(start + 1); // NOLINT(performance-no-int-to-ptr)
}

static u32 item_to_start(const void *item)
{
	return GPOINTER_TO_UINT(item) - 1;
}

/* The kernel stops at the end of the stack, so most of the room for a copy is never written. */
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

/* @from may already be in @to. */
static void copy_record(struct drained_record *to, const union perf_event *from,
			const struct events *events)
{
	struct record record;

	if (from->header.type == PERF_RECORD_SAMPLE && from->header.size >= LARGE_RECORD &&
	    record__parse(&record, events->opened, from) && record.sample.stack.size &&
	    events__planned(events, record.sample.event)->unwound) {
		to->stack_room = record.sample.stack_room;
		copy_filled_part(&to->raw, from, &record.sample);
	} else {
		memmove(&to->raw, from, from->header.size);
	}
}

/*
 * A new mapping cannot wait: its file may be deleted, or its container may end. Nor can the exit of
 * a process, which may really be running on with privileges. A forked interpreter has no script
 * frames until it is known. The hooks of --heap wait for an answer.
 */
static bool cannot_wait(const union perf_event *raw)
{
	return raw->header.type == PERF_RECORD_MMAP2 ||
	       (raw->header.type == RECORD_HEAP && raw->header.misc == HEAP_BEGINS) ||
	       track__begins_process(raw) || track__ends_leader(raw);
}

static bool add_to_order(struct ring_drain *drain, const struct drained_record *record, u64 time)
{
	drain->has_generated_code |= record->raw.header.type == PERF_RECORD_MMAP2 &&
				     track__maps_generated_code(&record->raw);
	drain->is_urgent |= cannot_wait(&record->raw);
	drain->is_urgent |=
		record->raw.header.type == PERF_RECORD_EXIT && !(++drain->exits % SUBMIT_EXITS);
	return order__push(&drain->order, time, start_to_item(keep_record(drain->batch, record)));
}

static bool is_report(const struct ring *ring, const union perf_event *raw)
{
	return raw->header.type == PERF_RECORD_SAMPLE && raw->sample.array[0] == ring->report_id;
}

/*
 * Reports are just before their sample in the ring, but may have a later time. So they travel as
 * one. That of a code is sent only once, and any other replaces the last of its kind.
 */
static bool hold_report(struct ring *ring, const union perf_event *raw)
{
	struct bytes report = bpf_unwinder__report_in(raw);
	struct report_header header = { NR_REPORT_KINDS };

	if (report.size >= sizeof(header))
		memcpy(&header, report.data, sizeof(header));
	if (header.kind >= NR_REPORT_KINDS || header.size > report.size)
		return true;
	if (header.kind != REPORT_CODE || ring->reports[header.kind].nr > MAX_HELD_SIZE)
		ring->reports[header.kind].nr = 0;
	return report_list__add(&ring->reports[header.kind], report.data, header.size);
}

static u32 held_size(const struct ring *ring)
{
	u32 size = 0;

	for (int kind = 0; kind < NR_REPORT_KINDS; kind++)
		size += ring->reports[kind].nr;
	return size;
}

static void add_reports(struct drained_record *record, const report_list *reports)
{
	if (reports->nr)
		memcpy((u8 *)drained_record__report(record).data + record->report_size, reports->at,
		       reports->nr);
	record->report_size += reports->nr;
}

static void join_reports(struct ring *ring, struct drained_record *record)
{
	u32 type = record->raw.header.type;

	for (int kind = 0; kind < NR_REPORT_KINDS; kind++) {
		if (type == PERF_RECORD_SAMPLE)
			add_reports(record, &ring->reports[kind]);
		if (type == PERF_RECORD_SAMPLE || (type == PERF_RECORD_LOST && kind != REPORT_CODE))
			ring->reports[kind].nr = 0;
	}
}

/* It reads at most one ring's worth, so that a fast writer cannot keep us from the other rings. */
static bool copy_ring(struct ring_drain *drain, struct ring *ring, size_t *taken)
{
	while (*taken < ring->size) {
		struct drained_record *room = room_in(drain->batch, held_size(ring));
		const union perf_event *record = room ? ring__read(ring, &room->raw) : NULL;
		u64 time;

		if (!record)
			return room;
		*taken += record->header.size;
		if (is_report(ring, record)) {
			if (!hold_report(ring, record))
				return false;
			ring__consume(ring);
			continue;
		}
		copy_record(room, record, drain->events);
		join_reports(ring, room);
		ring__consume(ring);
		if (!record__time(drain->events->opened, &room->raw, &time))
			time = drain->order.newest;
		if (ring->kind == RING_TRACKING) {
			tracking_loss_detector__note_record(&drain->detector, ring,
							    room->raw.header.type, time);
			process_watch__note(&drain->processes, &room->raw);
		}
		if (!add_to_order(drain, room, time))
			return false;
	}
	return true;
}

static void copy_rings(struct ring_drain *drain, enum ring_kind kind)
{
	drain->batch = drain->batch ?: batch_queue__new_input(drain->queue);
	vec__for_each(ring, &drain->rings->all) {
		size_t taken = 0;

		if (ring->kind == kind && !drain->out_of_memory && ring__start_reading(ring))
			drain->out_of_memory = !copy_ring(drain, ring, &taken);
		if (ring->kind == kind && kind == RING_TRACKING)
			tracking_loss_detector__note_ring(&drain->detector, ring, taken);
	}
}

void ring_drain__add(struct ring_drain *drain, const struct perf_event_header *record, u64 time,
		     const report_list *reports)
{
	struct drained_record *room;

	drain->batch = drain->batch ?: batch_queue__new_input(drain->queue);
	room = room_in(drain->batch, reports->nr);
	if (room) {
		memcpy(&room->raw, record, record->size);
		add_reports(room, reports);
	}
	drain->out_of_memory |= !room || !add_to_order(drain, room, time);
}

void ring_drain__add_process(struct ring_drain *drain, union perf_event *raw)
{
	ring_drain__add(drain, &raw->header, named_record__number(raw), &(report_list){});
	g_free(raw);
}

static void add_processes(struct ring_drain *drain)
{
	for (union perf_event *raw; (raw = process_watch__next(&drain->processes));)
		ring_drain__add_process(drain, raw);
}

void ring_drain__copy_tracking(struct ring_drain *drain)
{
	struct tracking_loss_record loss;

	tracking_loss_detector__begin_round(&drain->detector, drain->events);
	copy_rings(drain, RING_TRACKING);
	copy_rings(drain, RING_SWITCHES);
	if (drain->events->heap)
		heap_source__drain(drain->events->heap, drain);
	add_processes(drain);
	if (!tracking_loss_detector__end_round(&drain->detector, drain->events, &loss))
		return;
	ring_drain__add(drain, &loss.header, loss.begin, &(report_list){});
	drain->is_urgent = true;
}

size_t ring_drain__backlog(const struct ring_drain *drain)
{
	return batch_queue__backlog(drain->queue) +
	       (drain->batch ? raw_batch__size(drain->batch) : 0);
}

bool ring_drain__copy(struct ring_drain *drain)
{
	copy_rings(drain, RING_SAMPLES);
	ring_drain__copy_tracking(drain);
	order__end_round(&drain->order);
	return drain->is_urgent || raw_batch__size(drain->batch) >= SUBMIT_SIZE;
}

static bool list_ordered_records(struct ring_drain *drain)
{
	for (const void *item; (item = order__pop(&drain->order));)
		if (!vec__push(&drain->batch->starts, item_to_start(item)))
			return false;
	return true;
}

/* Copies the few records that the order still holds back into the next batch. */
static bool carry_over(struct ring_drain *drain, struct raw_batch *next)
{
	drain->is_urgent = false;
	vec__for_each(entry, &drain->order.items) {
		const struct drained_record *record;
		struct drained_record *room;

		if (!entry->item)
			continue;
		record = (const void *)&drain->batch->words.at[item_to_start(entry->item)];
		room = room_in(next, record->report_size);
		if (!room)
			return false;
		memcpy(room, record, words_of(record) * sizeof(u64));
		entry->item = start_to_item(keep_record(next, room));
		drain->is_urgent |= cannot_wait(&room->raw);
	}
	return true;
}

static bool add_tick(struct ring_drain *drain, unsigned int flags, u64 time)
{
	const struct tick_record tick = { { PERF_RECORD_FINISHED_ROUND, flags, sizeof(tick) },
					  time,
					  MIN(time, order__oldest(&drain->order)) };
	struct raw_batch *batch = drain->batch;
	struct drained_record *room = room_in(batch, 0);

	drain->horizon = tick.horizon;
	if (!room)
		return false;
	memcpy(&room->raw, &tick, sizeof(tick));
	return vec__push(&batch->starts, keep_record(batch, room));
}

void ring_drain__submit(struct ring_drain *drain, unsigned int flags)
{
	u64 now = clock__now(drain->events->plan->options->clock);
	struct raw_batch *next = flags & TICK_LAST ? NULL : batch_queue__new_input(drain->queue);

	/* After one more round, the order lets out everything that was copied before it. */
	ring_drain__copy(drain);
	if (!next) {
		process_watch__stop(&drain->processes);
		add_processes(drain);
		order__finish(&drain->order);
	}
	drain->out_of_memory = drain->out_of_memory || !list_ordered_records(drain) ||
			       (next && !carry_over(drain, next)) || !add_tick(drain, flags, now);
	drain->batch->is_last = !next;
	if (!next) {
		order__release(&drain->order);
		process_watch__release(&drain->processes);
	}
	batch_queue__submit(drain->queue, drain->batch);
	drain->batch = next;
}

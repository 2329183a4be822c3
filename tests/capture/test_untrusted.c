// SPDX-License-Identifier: GPL-2.0-only
/* A program can write anything to the memory that --heap shares with it. */
#include <criterion/criterion.h>

#include "util/capture/heap-source.h"
#include "util/capture/interpreters.h"
#include "util/unwind/attachment.h"

static struct attachment attach_calls(u16 nr_calls)
{
	size_t size = sizeof(struct script_report) + nr_calls * sizeof(struct script_call);
	g_autofree struct script_report *report = g_malloc0(size);
	struct interpreters interpreters = { &(struct events){} };
	struct attachment attachment = {};
	struct arena arena = {};

	*report = (struct script_report){ .end = SCRIPT_WALK_WHOLE, .nr_calls = nr_calls };
	interpreters__attach(&interpreters, &attachment, &(struct sample){},
			     (struct bytes){ (const u8 *)report, size }, &arena);
	arena__release(&arena);
	return attachment;
}

Test(untrusted, a_report_has_no_more_calls_than_a_walk_can_find)
{
	cr_assert_eq(attach_calls(MAX_SCRIPT_CALLS).gap, SCRIPT_GAP_NOT_READ);
	cr_assert_eq(attach_calls(MAX_SCRIPT_CALLS + 1).gap, SCRIPT_GAP_TOO_MANY);
	cr_assert_eq(attach_calls(UINT16_MAX).nr_calls, 0);
}

static void write_free(struct heap_channel *channel)
{
	const struct heap_record record = { sizeof(record), HEAP_FREES };

	memcpy(channel->data + channel->head, &record, sizeof(record));
	channel->head += sizeof(record);
}

Test(untrusted, records_beyond_the_backlog_are_counted_as_lost)
{
	static struct heap_area area;
	struct heap_source source = { &(struct capture_options){ .clock = CLOCK_MONOTONIC },
				      &(struct heap_preload){ &area } };
	struct ring_drain drain = { .queue = batch_queue__new(&(struct batch_queue_options){
					    .threads = 1, .live = true }) };
	struct raw_batch *gibibyte = batch_queue__new_input(drain.queue);
	size_t size;

	write_free(area.channels);
	heap_source__drain(&source, &drain);
	size = raw_batch__size(drain.batch);
	cr_assert(size && !heap_source__lost(&source));

	gibibyte->words.nr = (1 << 30) / sizeof(u64);
	batch_queue__submit(drain.queue, gibibyte);
	write_free(area.channels);
	heap_source__drain(&source, &drain);
	cr_assert_eq(raw_batch__size(drain.batch), size);
	cr_assert_eq(heap_source__lost(&source), 1);
	raw_batch__free(drain.batch);
	order__release(&drain.order);
	batch_queue__free(drain.queue);
}

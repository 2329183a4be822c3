/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies records out of the rings, puts them in time order, and submits them in raw batches. */
#ifndef PERFSF_CAPTURE_DRAIN_H
#define PERFSF_CAPTURE_DRAIN_H

#include "util/capture/process-watch.h"
#include "util/capture/tracking-loss.h"
#include "util/perfdata/order.h"
#include "util/stream/batch-queue.h"

/* What each of a raw batch's starts points to. */
struct drained_record {
	/* If the unfilled end of a stack copy was left out, the size that the copy had. Else 0. */
	u32 stack_room;
	/* The size of the reports that follow a sample, from the next whole word on. */
	u32 report_size;
	/* Only header.size bytes of it are there. */
	union perf_event raw;
};

static inline struct bytes drained_record__report(const struct drained_record *record)
{
	size_t start = (record->raw.header.size + sizeof(u64) - 1) & -sizeof(u64);

	return (struct bytes){ (const u8 *)&record->raw + start, record->report_size };
}

/* The last record of each raw batch. Its type is FINISHED_ROUND, and misc holds tick flags. */
struct tick_record {
	struct perf_event_header header;
	/* When the rings were drained, by the clock of the records. */
	u64 time;
	/* No record of --heap that follows is older than this. */
	u64 horizon;
};

enum tick_flag {
	/* The events have just been enabled, on threads that were running before. */
	TICK_SAMPLING_BEGAN = 1 << 0,
	/* This process received SIGUSR2. */
	TICK_SIGNALLED = 1 << 1,
	TICK_LAST = 1 << 2,
	/* The capture ended at once, so the command may not have completed its exec. */
	TICK_ABORTED = 1 << 3,
};

/* Start with zeros, @rings, @events and @queue. */
struct ring_drain {
	struct rings *rings;
	const struct events *events;
	struct batch_queue *queue;
	bool out_of_memory;
	/* A process has mapped memory for generated code. */
	bool has_generated_code;
	struct process_watch processes;
	/* The records of --heap are given times between these two. */
	u64 horizon, latest_heap_time;

	/* Private. */
	struct raw_batch *batch;
	struct order order;
	struct tracking_loss_detector detector;
	u32 exits;
	bool is_urgent;
};

/* Returns the bytes that have been copied and are still in use, whether submitted or not. */
size_t ring_drain__backlog(const struct ring_drain *drain);
/* Copies what the rings hold now. Returns true if it should be submitted without delay. */
bool ring_drain__copy(struct ring_drain *drain);
/* Copies only the records of mappings, threads and switches, while there is no room for samples. */
void ring_drain__copy_tracking(struct ring_drain *drain);
/* Adds a record that did not come from a ring. */
void ring_drain__add(struct ring_drain *drain, const struct perf_event_header *record, u64 time,
		     const report_list *reports);
/* Adds a record from process_record__encode(), and frees it. */
void ring_drain__add_process(struct ring_drain *drain, union perf_event *raw);
/* Submits what has been copied, and a tick with @flags. With TICK_LAST, it releases @drain too. */
void ring_drain__submit(struct ring_drain *drain, unsigned int flags);

#endif

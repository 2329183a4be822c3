/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The step after the resolver. It makes live records look like those of a file: context switches
 * become waits, losses become records, and each record has an event of the described recording.
 */
#ifndef PERFSF_CAPTURE_PRESENTER_H
#define PERFSF_CAPTURE_PRESENTER_H

#include "util/capture/cpu-time.h"
#include "util/capture/live-heap.h"
#include "util/capture/losses.h"
#include "util/capture/off-cpu.h"

/* Start with zeros and the public fields. */
struct capture_presenter {
	const struct events *events;
	const struct recording *recording;
	struct capture_stats *stats;
	/* Leave stack copies as they are, for the events that ask to have them stored. */
	bool keep_copies;
	const struct wait_labels *labels;

	/* Private. */
	struct loss_counter losses;
	struct cpu_time_check cpu_time;
	struct off_cpu off_cpu;
	struct live_heap heap;
	bool keeps_ids;
	/* The record that comes next, after any waits and losses that are due. */
	const struct resolved *held;
	const struct resolved *last_tick;
	bool losses_due, out_of_memory;
	/* The latest time of any record that was given out. */
	u64 latest;
	struct resolved current;
};

/* False when memory runs out. */
bool capture_presenter__prepare(struct capture_presenter *presenter, struct machine *machine);
void capture_presenter__release(struct capture_presenter *presenter);

/* The next record, valid until the next call. NULL at the end, and on an error. */
const struct resolved *capture_presenter__next(struct capture_presenter *presenter,
					       struct resolver *resolver, GError **err);
/* See capture__flush() and capture__restate_heap(). */
void capture_presenter__flush(struct capture_presenter *presenter);
void capture_presenter__restate_heap(struct capture_presenter *presenter);

#endif

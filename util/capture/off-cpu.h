/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Divides the life of each thread among the events of util/perfdata/wall-time.h. The records of
 * switches alone decide the totals. Samples only add the stacks and the wakers, so losing them
 * loses no time.
 */
#ifndef PERFSF_CAPTURE_OFF_CPU_H
#define PERFSF_CAPTURE_OFF_CPU_H

#include "util/capture/events.h"
#include "util/capture/stats.h"
#include "util/process/pid-map.h"
#include "util/capture/wait-labels.h"
#include "util/stream/resolver.h"

struct due_time {
	struct kept_stack *stack;
	enum time_event kind;
	u64 start, end;
};

/* Start with zeros and the public fields. */
struct off_cpu {
	const struct events *events;
	struct capture_stats *stats;
	const struct wait_labels *labels;
	/* The index of the event whose samples tell the time on the CPU, or NO_ID. */
	u32 on_cpu_event;

	/* Private. */
	struct pid_map threads;
	VEC(struct due_time) due;
	u32 given;
	struct resolved current;
	bool out_of_memory;
};

void off_cpu__release(struct off_cpu *off_cpu);

/*
 * Takes every record in time order. It may shorten *@period, which is that of a sample. False when
 * memory runs out.
 */
bool off_cpu__follow(struct off_cpu *off_cpu, const struct resolved *resolved, u64 *period);
/* Makes all time up to @now due. The rest of each wait then counts from there. */
bool off_cpu__flush(struct off_cpu *off_cpu, u64 now);
/*
 * Call until it returns NULL, to get the samples that are due. Each is valid until the next call.
 */
const struct resolved *off_cpu__next(struct off_cpu *off_cpu);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Compares the samples of the first event with what the kernel has counted for it. */
#ifndef PERFSF_CAPTURE_CPU_TIME_H
#define PERFSF_CAPTURE_CPU_TIME_H

#include "util/capture/events.h"
#include "util/capture/stats.h"
#include "util/process/machine.h"

/* Totals since the capture began. Times are in nanoseconds. */
struct cpu_time_reading {
	u64 count, user_time, system_time;
	u64 samples, sampled, lost, new_processes;
	/* How far the stream was behind the kernel. */
	u64 lag;
};

/* Start with zeros and the public fields. */
struct cpu_time_check {
	const struct events *events;
	struct capture_stats *stats;
	struct machine *machine;

	/* Private. */
	struct cpu_time_reading last;
};

/* Call this before sampling begins. */
void cpu_time_check__begin(struct cpu_time_check *check);
/* Adds the time up to @tick_time, when the stream's last tick was made, to stats->gaps. */
void cpu_time_check__update(struct cpu_time_check *check, u64 tick_time);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The metrics that restate a recording's events as time on the CPU, time off it, and their sum. */
#ifndef PERFSF_IMPORT_PERF_TIMES_H
#define PERFSF_IMPORT_PERF_TIMES_H

#include "util/perfdata/wall-time.h"
#include "util/profile/profile.h"

struct time_metrics {
	/* This is NULL if no event tells the time on the CPU. */
	const struct event *on_cpu_event;
	/* Each is NO_ID if the recording cannot give it. */
	u32 on_cpu, off_cpu, wall;
};

/* What a sample adds to those metrics. */
struct time_charge {
	u64 time;
	bool is_on_cpu;
	/* The metric of its own state, and wall. Either may be NO_ID. */
	u32 metrics[2];
};

struct time_metrics time_metrics__add(struct profile *profile, const struct recording *recording);
struct time_charge time_metrics__charge(const struct time_metrics *metrics,
					const struct sample *sample);

#endif

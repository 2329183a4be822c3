/* SPDX-License-Identifier: GPL-2.0-only */
/* Events that only count. They take no samples and need no rings. */
#ifndef PERFSF_EVENT_COUNTING_H
#define PERFSF_EVENT_COUNTING_H

#include "util/event/counter.h"
#include "util/event/spec.h"

struct counting_options {
	/* Every event is opened at each of these places, unless its PMU does not serve that CPU. */
	const struct counter_place *places;
	u32 nr_places;
	/* Also count in the threads and processes that the targets start. */
	bool inherit;
	/* Start counting when the target executes a program. */
	bool enable_on_exec;
};

struct event_count {
	u64 value;
	/* The nanoseconds for which the event was enabled, and those in which it really counted. */
	u64 time_enabled, time_running;
};

struct counting;

/* The events start disabled. @specs must outlive the result. */
struct counting *counting__open(const struct event_specs *specs,
				const struct counting_options *options, GError **err);
void counting__free(struct counting *counting);
DEFINE_AUTO(counting)

void counting__enable(const struct counting *counting);
void counting__disable(const struct counting *counting);
/* The total so far of the event at @index of the specs, over all places. */
bool counting__read(const struct counting *counting, u32 index, struct event_count *total,
		    GError **err);

#endif

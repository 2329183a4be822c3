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
	/*
	 * Each of these is NULL, or has an item for each event: a descriptor or -1, text or NULL.
	 */
	const int *cgroup_fds;
	char *const *filters;
};

struct event_count {
	u64 value;
	/* The nanoseconds for which the event was enabled, and those in which it really counted. */
	u64 time_enabled, time_running;
};

static inline void event_count__add(struct event_count *total, const struct event_count *count)
{
	total->value += count->value;
	total->time_enabled += count->time_enabled;
	total->time_running += count->time_running;
}

struct counting;

/*
 * The events start disabled. Those that this machine lacks and threads that have gone are left out,
 * and an event keeps to user space if it may not count the kernel. @specs must outlive the result.
 */
struct counting *counting__open(const struct event_specs *specs,
				const struct counting_options *options, GError **err);
void counting__free(struct counting *counting);
DEFINE_AUTO(counting)

void counting__enable(const struct counting *counting);
void counting__disable(const struct counting *counting);
/*
 * Returns the count so far of the event at @index of the specs, at one place. It is zeroed if the
 * event is not open there, or is pinned and found no free counter.
 */
struct event_count counting__read(const struct counting *counting, u32 index, u32 place);

bool counting__is_unsupported(const struct counting *counting, u32 index);
bool counting__fell_back_to_user(const struct counting *counting, u32 index);

#endif

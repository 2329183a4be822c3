/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of a plan, open on every thread and CPU of the target and writing to the rings. */
#ifndef PERFSF_CAPTURE_EVENTS_H
#define PERFSF_CAPTURE_EVENTS_H

#include "util/bpf/unwinder.h"
#include "util/capture/plan.h"
#include "util/capture/target.h"

struct attached_thread {
	pid_t pid, tid;
	char *name;
};

struct events {
	const struct plan *plan;
	const struct rings *rings;
	/* These read script frames, and the first also unwinds. At least one is NULL. */
	struct bpf_unwinder *bpf;
	struct tracer *tracer;
	/* This is NULL without --heap. */
	struct heap_source *heap;
	/* The plan's events with their ids, which is what parsing the rings' records needs. */
	struct recording *opened;
	/* The threads that we attached to, with their names then. Their children inherit those. */
	VEC(struct attached_thread) attached;
	/* The processes of -p and --tree, and the number of descendants that -p left out. */
	struct pid_set processes;
	u32 omitted_descendants;
	/* A thread that began while we attached may have each event twice. */
	bool may_duplicate;
	/*
	 * The threads that ended before we could attach, and the descriptors that were open then.
	 */
	u32 missed_threads, other_descriptors;

	/* This may be read from the last tick on. */
	u64 disabled_at;

	/* Private. */
	u64 enabled_at;
	VEC(struct event_counter) counters;
	u32 watched;
};

/* Start with zeros, and set plan, rings and bpf. @workload is 0 if there is none. */
bool events__open(struct events *events, pid_t workload, GError **err);
void events__release(struct events *events);

/* The plan's entry for an event of @opened. */
static inline const struct planned_event *events__planned(const struct events *events,
							  const struct event *event)
{
	return &events->plan->events.at[event->index];
}

static inline const struct event *events__heap_event(const struct events *events,
						     enum heap_event kind)
{
	return events->opened->events.at[plan__heap_index(events->plan, kind)];
}

static inline const struct event *events__time_event(const struct events *events,
						     enum time_event kind)
{
	return events->opened->events
		.at[plan__time_event(events->plan, kind) - events->plan->events.at];
}

/* Starts the events that sample. */
void events__enable(struct events *events);
void events__disable(struct events *events);

/* Any thread may call this. It returns 0 until events__enable(), which an exec does without. */
static inline u64 events__enabled_at(const struct events *events)
{
	return __atomic_load_n(&events->enabled_at, __ATOMIC_RELAXED);
}

/* Whether every thread that we attached to has ended, with all the threads that it started. */
bool events__targets_ended(struct events *events);
/* The number of records that the event at @index has lost so far. Any thread may call this. */
u64 events__lost(const struct events *events, u32 index);
/* What the kernel has counted for that event, in all threads. */
u64 events__count(const struct events *events, u32 index);
/* Sets the period of that event where it was opened, and for the threads that start from now on. */
void events__set_period(const struct events *events, u32 index, u64 period);

#endif

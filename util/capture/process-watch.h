/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the command line of each process after its exec, and its status at its end. The thread that
 * drains the rings does this, because a process may be gone within a millisecond.
 */
#ifndef PERFSF_CAPTURE_PROCESS_WATCH_H
#define PERFSF_CAPTURE_PROCESS_WATCH_H

#include "util/capture/events.h"
#include "util/capture/tid-map.h"
#include "util/perfdata/process-record.h"

/* Start with zeros and @events. */
struct process_watch {
	const struct events *events;
	/* The processes that process_watch__next() should look at again soon. */
	struct tid_map due;

	/* Private. */
	struct tid_map descriptors;
	u32 position;
};

void process_watch__release(struct process_watch *watch);
/* Takes each of the kernel's records. */
void process_watch__note(struct process_watch *watch, const union perf_event *raw);
/* Call this until it returns NULL. Free each record with g_free(). */
union perf_event *process_watch__next(struct process_watch *watch);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the command line of each process after its exec, and its status at its end. A process may
 * be gone within a millisecond, but reading /proc may block for longer than a ring lasts. So a
 * thread of its own does this.
 */
#ifndef PERFSF_CAPTURE_PROCESS_WATCH_H
#define PERFSF_CAPTURE_PROCESS_WATCH_H

#include <pthread.h>

#include "util/capture/events.h"
#include "util/process/pid-map.h"
#include "util/perfdata/process-record.h"

/* Start with zeros and @events. */
struct process_watch {
	const struct events *events;

	/* Private. These two queues are NULL until the thread has started, which owns the rest. */
	GAsyncQueue *notes, *records;
	pthread_t thread;
	struct pid_map due, descriptors;
};

/* Takes each of the kernel's records. */
void process_watch__note(struct process_watch *watch, const union perf_event *raw);
/* Returns a record that is ready, or NULL. Free it with g_free(). */
union perf_event *process_watch__next(struct process_watch *watch);
/* Makes the last records ready. No more may be noted. */
void process_watch__stop(struct process_watch *watch);
void process_watch__release(struct process_watch *watch);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel gives no sample of a thread that blocked before sampling began, nor of any blocked
 * thread to an ordinary user. So we make one from /proc and the thread's memory.
 */
#ifndef PERFSF_CAPTURE_BLOCKED_THREAD_H
#define PERFSF_CAPTURE_BLOCKED_THREAD_H

#include "util/capture/options.h"
#include "util/process/pid-map.h"
#include "util/perfdata/record.h"
#include "util/runtime/script-report.h"

struct blocked_thread {
	/*
	 * A sample with a stack copy. It points into this structure, and has an event of its own.
	 */
	struct record record;
	/* The reports of its script's frames, if it has an interpreter. */
	struct bytes reports;

	/* Private. */
	struct event event;
	u64 registers[2];
	struct perf_event_header header;
	u8 stack[];
};

/*
 * Samples the thread now, as if by @event, and sets *@thread to memory from @arena. It is NULL if
 * the thread is running, and has no stack if it may not be read. False when memory runs out.
 */
bool blocked_thread__sample(struct blocked_thread **thread, struct arena *arena,
			    const struct event *event, pid_t pid, pid_t tid,
			    const struct interpreter_layout *interpreter);

struct unread_wait {
	pid_t pid, tid;
	u64 since;
};

/* The threads that are blocked and have not been read yet. Zeroed is empty. */
struct unread_waits {
	struct pid_map threads;
};

void unread_waits__release(struct unread_waits *waits);
/* Takes every record. False when memory runs out. */
bool unread_waits__follow(struct unread_waits *waits, const struct record *record);
/* Removes a wait that is worth reading at the tick. False if there is none, or no time for it. */
bool unread_waits__take(struct unread_waits *waits, u64 tick_time, u64 now,
			struct unread_wait *wait);

#endif

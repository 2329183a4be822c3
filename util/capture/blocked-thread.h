/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel gives no sample of a thread that blocked before sampling began, so we make one from
 * /proc and the thread's memory.
 */
#ifndef PERFSF_CAPTURE_BLOCKED_THREAD_H
#define PERFSF_CAPTURE_BLOCKED_THREAD_H

#include "util/capture/options.h"
#include "util/perfdata/record.h"
#include "util/process/machine.h"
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
 * the thread is running or may not be read. False when memory runs out.
 */
bool blocked_thread__sample(struct blocked_thread **thread, struct arena *arena,
			    const struct event *event, const struct thread *which,
			    const struct interpreter_layout *interpreter);

#endif

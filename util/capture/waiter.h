/* SPDX-License-Identifier: GPL-2.0-only */
/* A thread that blocked before sampling began. The kernel gave no sample of that, so we take one.
 */
#ifndef PERFSF_CAPTURE_WAITER_H
#define PERFSF_CAPTURE_WAITER_H

#include "util/capture/options.h"
#include "util/perfdata/record.h"

struct waiter {
	/* A sample with a stack copy. It points into this structure. */
	struct record record;

	/* Private. */
	struct event event;
	u64 registers[2];
	u8 stack[MAX_STACK_COPY];
	union perf_event raw;
};

/* As a sample of @event, now. False if the thread is running, or is closed to the user. */
bool waiter__sample(struct waiter *waiter, const struct event *event, pid_t pid, pid_t tid);

#endif

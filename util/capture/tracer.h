/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Samples the threads of interpreters without privileges: see Documentation/script-frames.md. Each
 * traced thread has a timer that sends it a signal, which stops it for the tracer and is then
 * discarded. The thread that drains the rings is the tracer, so its end releases them all.
 */
#ifndef PERFSF_CAPTURE_TRACER_H
#define PERFSF_CAPTURE_TRACER_H

#include "util/capture/drain.h"
#include "util/capture/stopped-thread.h"
#include "util/capture/workload.h"

/* The type of a struct tracer_record. It never leaves the capture. */
#define RECORD_TRACER (RECORD_TRACKING_LOSS + 1)

enum tracer_event {
	/* From now on the tracer takes the thread's samples in user mode. */
	TRACER_BEGAN,
	TRACER_REFUSED,
	/* Reports of the script and of the stack follow the record. */
	TRACER_SAMPLED,
};

struct tracer_record {
	/* Its misc field holds an enum tracer_event. */
	struct perf_event_header header;
	s32 pid, tid;
	u64 time, period;
	struct stopped_thread thread;
};

struct tracer;

/* Returns NULL if the tracer cannot take the samples of the plan's first event. */
struct tracer *tracer__new(const struct plan *plan);
void tracer__free(struct tracer *tracer);

/* Any thread may call these two. With a @tid of 0, a request only says that more will come soon. */
void tracer__request(struct tracer *tracer, pid_t pid, pid_t tid,
		     const struct interpreter_layout *layout);
void tracer__forget_code(struct tracer *tracer, u64 code);

/* This descriptor is readable when there are requests. */
int tracer__fd(const struct tracer *tracer);
void tracer__serve_requests(struct tracer *tracer, struct ring_drain *drain);
/* Call this after each SIGCHLD. Without @drain it takes no samples. It may reap @workload. */
void tracer__serve_stops(struct tracer *tracer, struct ring_drain *drain,
			 struct workload *workload);
/* If it traces any thread of a process, waiting for that could take a stop away from it. */
bool tracer__traces(const struct tracer *tracer, pid_t pid);
/* Stops the timers, and discards the signals that they have sent. */
void tracer__stop(struct tracer *tracer, struct workload *workload);

#endif

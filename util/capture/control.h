/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The thread that runs a capture. It starts the target, drains the rings, and watches for the end:
 * the target exits, the time is up, or a signal arrives. It has real-time priority where that is
 * allowed, and does nothing slow, because samples are lost when a ring fills up.
 */
#ifndef PERFSF_CAPTURE_CONTROL_H
#define PERFSF_CAPTURE_CONTROL_H

#include <poll.h>
#include <pthread.h>

#include "util/capture/tracer.h"

struct capture_control {
	const struct capture_options *options;
	struct events *events;
	struct workload workload;
	struct ring_drain drain;
	/* Once the thread has stopped: how long the events were enabled, in nanoseconds. */
	u64 sampled_for;

	/* Private. */
	pthread_t thread;
	bool is_running;
	GError *failure;
	int signal_fd, stop_fd;
	/* These two descriptors, then the tracer's and those of the rings. */
	VEC(struct pollfd) watched;
	/* These times are by CLOCK_MONOTONIC. */
	u64 began_at, enable_at, stop_at, check_at;
	unsigned int tick_flags;
	bool must_stop, told_to_stop, is_tracing;
	/* The terminal sent the signal, so the workload has received it too. */
	bool interrupted;
};

void capture_control__init(struct capture_control *control, const struct capture_options *options,
			   struct events *events, struct rings *rings);
void capture_control__release(struct capture_control *control);

/* Blocks the signals that end a capture, to read them later. Call before there are threads. */
bool capture_control__take_signals(struct capture_control *control, GError **err);
/* Whether one of those signals has come. Any thread may call this. */
bool capture_control__was_told_to_stop(const struct capture_control *control);
/* Starts the thread, which submits raw batches to @queue up to and including a last one. */
bool capture_control__start(struct capture_control *control, struct batch_queue *queue,
			    GError **err);
/* Stops the thread if it still runs. Returns false if it had failed. */
bool capture_control__stop(struct capture_control *control, GError **err);
/* After the thread has stopped, ends the workload if it still runs. Returns its exit status. */
int capture_control__end_workload(struct capture_control *control);

#endif

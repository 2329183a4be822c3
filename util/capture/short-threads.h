/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A new thread inherits each event with a whole period to run, and what is left of that at its exit
 * is thrown away. So a thread that runs for less than a period is never sampled.
 *
 * While such threads matter, new threads get a fraction of the period, and the same fraction of
 * their samples is kept. Each sample then still stands for one whole period. A new thread takes its
 * period from the event that we opened, and changing that leaves the existing threads alone.
 */
#ifndef PERFSF_CAPTURE_SHORT_THREADS_H
#define PERFSF_CAPTURE_SHORT_THREADS_H

#include "util/capture/events.h"
#include "util/capture/stats.h"
#include "util/process/pid-map.h"

/* Zeroed does nothing. */
struct short_threads {
	const struct events *events;
	const struct capture_stats *stats;
	/* In nanoseconds: the period that was asked for, that of new threads, and its limit. */
	u64 period, new_period, min_period;
	struct pid_map threads;
	/*
	 * Since the last decision: the CPU time of all threads, that of the ended, and the exits.
	 */
	u64 all_time, ended_time, exits;
	u64 last_exit, overflowed;
	/* This runs evenly through its range, and picks the samples to keep. */
	u32 phase;
};

/* Whether @plan allows this. Its events must then be opened on the workload's idle parent. */
bool short_threads__are_handled(const struct plan *plan);
void short_threads__init(struct short_threads *threads, const struct events *events,
			 const struct capture_stats *stats);
void short_threads__release(struct short_threads *threads);
/* Takes every record. It may set a sample's period, or clear *@keep. False without memory. */
bool short_threads__follow(struct short_threads *threads, struct record *record, bool *keep);
void short_threads__tick(struct short_threads *threads, u64 now);

#endif

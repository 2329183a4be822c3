/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The samples of wake-ups. They come from the BPF program, or else from the tracepoint
 * sched:sched_waking, which the kernel reports to the thread that is woken as well.
 */
#ifndef PERFSF_CAPTURE_WAKES_H
#define PERFSF_CAPTURE_WAKES_H

#include "util/capture/events.h"
#include "util/process/pid-map.h"
#include "util/capture/wait-labels.h"
#include "util/process/machine.h"

/* Start with zeros. */
struct wakes {
	const struct wait_labels *labels;
	const struct machine *machine;

	/* Private. */
	/* Where the tracepoint's raw data has the thread that is woken, or 0 under BPF. */
	u32 pid_offset;
	/* The kernel's functions that tell who woke, in the order of their addresses. */
	GArray *functions;
	/* The label of each thread that is not recorded. */
	struct pid_map others;
	struct event without_copy;
	bool hides_kernel;
};

/* Call this once the unwinder is chosen, and before the events are opened. */
void wakes__plan(struct wakes *wakes, struct plan *plan);
void wakes__release(struct wakes *wakes);

/* Returns the thread that was woken. Call it while @sample has its raw data. */
s32 wakes__woken(const struct wakes *wakes, const struct sample *sample);
/*
 * Where the sampled thread did not do the waking or is not recorded, this takes its ids and its
 * user stack away, and names the cause in their place. False when memory runs out.
 */
bool wakes__attribute(struct wakes *wakes, struct sample *sample, struct arena *arena);

#endif

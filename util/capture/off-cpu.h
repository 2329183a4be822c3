/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pairs the sample at which a thread blocked with the record that says it runs again. The result
 * is a sample of the wait: its period is the length of the wait, and its time is the end.
 */
#ifndef PERFSF_CAPTURE_OFF_CPU_H
#define PERFSF_CAPTURE_OFF_CPU_H

#include "util/capture/tid-map.h"
#include "util/stream/resolver.h"

/* Zeroed is empty. */
struct off_cpu {
	/*
	 * Each thread that has ever blocked has an entry, which holds a wait while it is blocked.
	 */
	struct tid_map waits;
	/* The wait that off_cpu__follow() returned last. */
	struct blocked_stack *ended;
	/* The entry that off_cpu__next_unfinished() looks at next. */
	u32 position;
};

void off_cpu__release(struct off_cpu *off_cpu);

/* Takes the sample that was made as its thread left the CPU. False when memory runs out. */
bool off_cpu__leave(struct off_cpu *off_cpu, const struct resolved *resolved);
bool off_cpu__is_waiting(const struct off_cpu *off_cpu, s32 tid);
/*
 * Takes every record that is not a sample, in time order. Returns the wait that @record ends,
 * valid until the next call, or NULL.
 */
const struct resolved *off_cpu__follow(struct off_cpu *off_cpu, const struct record *record);
/*
 * Call until it returns NULL, to get the waits that still go on, cut off at @now. The rest of each
 * wait then counts from @now.
 */
const struct resolved *off_cpu__next_unfinished(struct off_cpu *off_cpu, u64 now);

#endif

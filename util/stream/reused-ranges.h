/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf keeps mappings and samples in one ring, and does not say which kind it lost. To distrust all
 * mappings after each loss would leave most such recordings without names. So a loss hides only the
 * addresses at which a process has been seen to unload libraries and load others.
 */
#ifndef PERFSF_STREAM_REUSED_RANGES_H
#define PERFSF_STREAM_REUSED_RANGES_H

#include "util/process/pid-map.h"
#include "util/stream/track.h"

/* Zeroed is empty. */
struct reused_ranges {
	/* An address space for each process. In place of an offset, a mapping counts the reuses. */
	struct pid_map by_process;
};

void reused_ranges__release(struct reused_ranges *ranges);
/* Takes each record that is not a sample, before @machine does. False when memory runs out. */
bool reused_ranges__follow(struct reused_ranges *ranges, struct machine *machine,
			   struct object_set *objects, const union perf_event *raw);

#endif

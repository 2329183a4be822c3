/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel closes the counters of a process that gains privileges, and this warns of one. The
 * records from which a recorder learns of that need an event for each CPU in each task, which would
 * slow down the forks that are being measured. So the command's descendants are looked up in /proc.
 */
#ifndef PERFSF_STAT_UNCOUNTED_H
#define PERFSF_STAT_UNCOUNTED_H

#include "util/capture/options.h"

struct uncounted_watch {
	const struct capture_options *target;
	/* When to look next, on the monotonic clock, or 0 for never. */
	u64 due;
};

/* Warns at once if the command itself is privileged. */
void uncounted_watch__init(struct uncounted_watch *watch, const struct capture_options *target);
/* Looks at @command and its descendants if that is due. Returns the time until it is due again. */
u64 uncounted_watch__look(struct uncounted_watch *watch, pid_t command);

#endif

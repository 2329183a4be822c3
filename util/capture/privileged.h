/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When a process executes a program that changes its privileges, the kernel closes its events, and
 * reports that as an exit. So a process that is alive after its exit has done that, unless its next
 * record shows that one of its other threads executed a program.
 */
#ifndef PERFSF_CAPTURE_PRIVILEGED_H
#define PERFSF_CAPTURE_PRIVILEGED_H

#include <sys/stat.h>

#include "util/capture/stats.h"
#include "util/capture/target.h"

struct silent_process {
	pid_t pid;
	/* When it was seen to be alive. */
	u64 time;
	char *name;
};

/* Start with zeros and the public fields. */
struct privilege_watch {
	const struct capture_options *options;
	struct capture_stats *stats;
	/* When records of threads were last lost, or 0. */
	u64 lost_until;

	/* Private. */
	VEC(struct silent_process) silent;
};

/* Tells whether the program at @path is setuid or setgid, or has capabilities. */
bool program__is_privileged(const char *path, struct stat *status);

void privilege_watch__release(struct privilege_watch *watch);
/* Expects a record of an exec from @pid. These two return false when memory runs out. */
bool privilege_watch__expect(struct privilege_watch *watch, pid_t pid, const char *name);
bool privilege_watch__follow(struct privilege_watch *watch, const struct record *record);
/* Counts and names the processes that have stayed silent until @now. */
void privilege_watch__tick(struct privilege_watch *watch, u64 now);

#endif

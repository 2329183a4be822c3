/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the threads, processes and cgroups that the user named. */
#ifndef PERFSF_CAPTURE_TARGET_H
#define PERFSF_CAPTURE_TARGET_H

#include "util/base/intern.h"
#include "util/capture/options.h"

/* A set of process or thread ids, in the order in which they were added. Zeroed is empty. */
struct pid_set {
	INTERN(pid_t) ids;
};

static inline bool pid_set__add(struct pid_set *set, pid_t id)
{
	return intern(&set->ids, &id) != NO_ID;
}

static inline bool pid_set__has(const struct pid_set *set, pid_t id)
{
	return intern__find(&set->ids, &id) != NO_ID;
}

static inline void pid_set__release(struct pid_set *set)
{
	intern__release(&set->ids);
}

#define AUTO_PID_SET __attribute__((cleanup(pid_set__release))) struct pid_set

/* Adds the threads of @pid. A process that has gone has none. */
bool target__add_threads(struct pid_set *tids, pid_t pid, GError **err);
/* Adds the descriptors that this process has open, apart from 0. */
bool target__add_descriptors(struct pid_set *numbers, GError **err);
/* Adds the processes that descend from those in @pids, apart from this one and its own. */
bool target__add_descendants(struct pid_set *pids, GError **err);
/* Adds the processes of -p and, with --tree, all that descend from any in @pids. */
bool target__add_named(struct pid_set *pids, const struct capture_options *options, GError **err);
/* Adds the running processes that @options cover. */
bool target__add_processes(struct pid_set *pids, const struct capture_options *options,
			   GError **err);
/* False if a process or thread that @options name does not exist. */
bool target__check(const struct capture_options *options, GError **err);
/* A descriptor of the cgroup's folder, or -1. */
int target__open_cgroup(const char *name, GError **err);

#endif

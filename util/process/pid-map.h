/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Maps pids or tids to pointers. Its size follows the entries that it holds now, however many have
 * been removed. A zeroed map is empty.
 */
#ifndef PERFSF_PROCESS_PID_MAP_H
#define PERFSF_PROCESS_PID_MAP_H

#include "util/base/intern.h"

struct pid_entry {
	s64 pid;

	/* This is NULL in an entry that was removed. */
	void *value;
};

struct pid_map {
	INTERN(struct pid_entry) entries;
	u32 nr_removed;
};

/* Returns NULL if @pid is absent. */
void *pid_map__find(const struct pid_map *map, s32 pid);
/* Adds or replaces the value of @pid, which must not be NULL. Returns false without memory. */
bool pid_map__set(struct pid_map *map, s32 pid, void *value);
void pid_map__remove(struct pid_map *map, s32 pid);
void pid_map__release(struct pid_map *map);

#endif

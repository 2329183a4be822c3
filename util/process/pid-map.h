/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Maps pids or tids to pointers. Its size follows the entries that it holds now, however many have
 * been removed. Unlike a GHashTable, it reports when memory runs out. A zeroed map is empty.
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

/* The loop may remove entries, but must not set any. */
#define pid_map__for_each(entry, map)                                                              \
	vec__for_each(entry, &(map)->entries)                                                      \
		if (entry->value)

static inline u32 pid_map__count(const struct pid_map *map)
{
	return map->entries.nr - map->nr_removed;
}

/* Returns NULL if @pid is absent. */
void *pid_map__find(const struct pid_map *map, s32 pid);
/* Adds or replaces the value of @pid, which must not be NULL. Returns false without memory. */
bool pid_map__set(struct pid_map *map, s32 pid, void *value);
/* If @pid is absent, it gets @size bytes from calloc(). Returns NULL when memory runs out. */
void *pid_map__find_or_add(struct pid_map *map, s32 pid, size_t size);
/* Returns the value that @pid had, or NULL. */
void *pid_map__remove(struct pid_map *map, s32 pid);
/* Calls @free_value for each value, unless it is NULL. */
void pid_map__release(struct pid_map *map, void (*free_value)(void *value));

#endif

// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/pid-map.h"

#define MIN_REMOVED_TO_REBUILD 1024

static struct pid_entry *find_entry(const struct pid_map *map, s32 pid)
{
	u32 index = intern__find_by(&map->entries, value, &(struct pid_entry){ pid });

	return index == NO_ID ? NULL : &map->entries.at[index];
}

void *pid_map__find(const struct pid_map *map, s32 pid)
{
	const struct pid_entry *entry = find_entry(map, pid);

	return entry ? entry->value : NULL;
}

/* Drops the removed entries. If memory runs out, the map stays as it is. */
static void rebuild(struct pid_map *map)
{
	struct pid_map rebuilt = {};

	pid_map__for_each(entry, map) {
		if (intern_by(&rebuilt.entries, value, entry) == NO_ID) {
			pid_map__release(&rebuilt, NULL);
			return;
		}
	}
	pid_map__release(map, NULL);
	*map = rebuilt;
}

bool pid_map__set(struct pid_map *map, s32 pid, void *value)
{
	u32 index;

	if (map->nr_removed >= MAX(map->entries.nr / 2, MIN_REMOVED_TO_REBUILD))
		rebuild(map);
	index = intern_by(&map->entries, value, &(struct pid_entry){ pid, value });
	if (index == NO_ID)
		return false;
	map->nr_removed -= !map->entries.at[index].value;
	map->entries.at[index].value = value;
	return true;
}

void *pid_map__find_or_add(struct pid_map *map, s32 pid, size_t size)
{
	void *value = pid_map__find(map, pid);

	if (!value && (value = calloc(1, size)) && !pid_map__set(map, pid, value))
		g_clear_pointer(&value, free);
	return value;
}

void *pid_map__remove(struct pid_map *map, s32 pid)
{
	struct pid_entry *entry = find_entry(map, pid);

	if (!entry || !entry->value)
		return NULL;
	map->nr_removed++;
	return g_steal_pointer(&entry->value);
}

void pid_map__release(struct pid_map *map, void (*free_value)(void *value))
{
	pid_map__for_each(entry, map)
		if (free_value)
			free_value(entry->value);
	intern__release(&map->entries);
	map->nr_removed = 0;
}

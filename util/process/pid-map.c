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

bool pid_map__set(struct pid_map *map, s32 pid, void *value)
{
	u32 index = intern_by(&map->entries, value, &(struct pid_entry){ pid, value });

	if (index == NO_ID)
		return false;
	map->nr_removed -= !map->entries.at[index].value;
	map->entries.at[index].value = value;
	return true;
}

/* Drops the removed entries. If memory runs out, the map stays as it is. */
static void rebuild(struct pid_map *map)
{
	struct pid_map rebuilt = {};

	vec__for_each(entry, &map->entries) {
		if (entry->value && !pid_map__set(&rebuilt, entry->pid, entry->value)) {
			pid_map__release(&rebuilt);
			return;
		}
	}
	pid_map__release(map);
	*map = rebuilt;
}

void pid_map__remove(struct pid_map *map, s32 pid)
{
	struct pid_entry *entry = find_entry(map, pid);

	if (!entry || !entry->value)
		return;
	entry->value = NULL;
	if (++map->nr_removed >= MAX(map->entries.nr / 2, MIN_REMOVED_TO_REBUILD))
		rebuild(map);
}

void pid_map__release(struct pid_map *map)
{
	intern__release(&map->entries);
	map->nr_removed = 0;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/tid-map.h"

#include <string.h>

/* The index of the first entry whose tid is @tid or more. */
static u32 lower_bound(const struct tid_map *map, s32 tid)
{
	u32 low = 0, high = map->entries.nr;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (map->entries.at[middle].tid < tid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_at(const struct tid_map *map, u32 index, s32 tid)
{
	return index < map->entries.nr && map->entries.at[index].tid == tid;
}

void **tid_map__find(const struct tid_map *map, s32 tid)
{
	u32 index = lower_bound(map, tid);

	return is_at(map, index, tid) ? &map->entries.at[index].value : NULL;
}

void **tid_map__add(struct tid_map *map, s32 tid)
{
	u32 index = lower_bound(map, tid);
	struct tid_entry *entry;

	if (is_at(map, index, tid))
		return &map->entries.at[index].value;
	if (!vec__reserve(&map->entries, (u64)map->entries.nr + 1))
		return NULL;
	entry = &map->entries.at[index];
	memmove(entry + 1, entry, (map->entries.nr++ - index) * sizeof(*entry));
	*entry = (struct tid_entry){ tid };
	return &entry->value;
}

void *tid_map__remove(struct tid_map *map, s32 tid)
{
	u32 index = lower_bound(map, tid);
	struct tid_entry *entry;
	void *value;

	if (!is_at(map, index, tid))
		return NULL;
	entry = &map->entries.at[index];
	value = entry->value;
	memmove(entry, entry + 1, (--map->entries.nr - index) * sizeof(*entry));
	return value;
}

void tid_map__release(struct tid_map *map, void (*free_value)(void *value))
{
	vec__for_each(entry, &map->entries)
		if (entry->value)
			free_value(entry->value);
	vec__release(&map->entries);
}

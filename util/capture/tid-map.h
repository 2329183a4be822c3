/* SPDX-License-Identifier: GPL-2.0-only */
/* A pointer for each thread. Unlike a GHashTable, it reports when memory runs out. */
#ifndef PERFSF_CAPTURE_TID_MAP_H
#define PERFSF_CAPTURE_TID_MAP_H

#include "util/base/vec.h"

/* Zeroed is empty. */
struct tid_map {
	/* Sorted by tid. Adding and removing move entries, but threads seldom start or end. */
	VEC(struct tid_entry {
		s32 tid;
		void *value;
	})
	entries;
};

/* Where the pointer of @tid is kept, valid until the map changes. NULL if it has none. */
void **tid_map__find(const struct tid_map *map, s32 tid);
/* The same, after adding a NULL pointer if @tid is new. NULL when memory runs out. */
void **tid_map__add(struct tid_map *map, s32 tid);
/* Returns the pointer that @tid had, or NULL. */
void *tid_map__remove(struct tid_map *map, s32 tid);
/* Calls @free_value for each pointer that is not NULL. */
void tid_map__release(struct tid_map *map, void (*free_value)(void *value));

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A map from numbers to entries that any thread may search without a lock, while one thread at a
 * time adds to it. It is a tree that branches on the bits of the key's hash, so no entry ever
 * moves. The caller allocates each entry, with a node as its first member. A zeroed map is empty.
 */
#ifndef PERFSF_SYMBOL_SHARED_MAP_H
#define PERFSF_SYMBOL_SHARED_MAP_H

#include "util/base/types.h"

struct shared_map_node {
	u64 key;
	struct shared_map_node *children[4];
};

struct shared_map {
	struct shared_map_node *root;
};

/* Returns the entry for @key or NULL. *@link becomes the place where it is, or would go. */
static inline void *shared_map__search(struct shared_map *map, u64 key,
				       struct shared_map_node ***link)
{
	struct shared_map_node *node;

	*link = &map->root;
	/* Multiplying by an odd number gives different keys different hashes. */
	for (u64 hash = key * 0x9e3779b97f4a7c15;
	     (node = __atomic_load_n(*link, __ATOMIC_ACQUIRE)) && node->key != key; hash <<= 2)
		*link = &node->children[hash >> 62];
	return node;
}

static inline void *shared_map__find(struct shared_map *map, u64 key)
{
	struct shared_map_node **link;

	return shared_map__search(map, key, &link);
}

/* @key must be new, and the entry must be complete, because other threads see it at once. */
static inline void shared_map__add(struct shared_map *map, u64 key, struct shared_map_node *node)
{
	struct shared_map_node **link;

	*node = (struct shared_map_node){ .key = key };
	shared_map__search(map, key, &link);
	__atomic_store_n(link, node, __ATOMIC_RELEASE);
}

#endif

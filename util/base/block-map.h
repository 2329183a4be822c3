/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The live blocks of a heap, in a hash table with open addressing. Blocks can be removed, so it
 * grows only with the live ones. Zeroed is empty.
 */
#ifndef PERFSF_BASE_BLOCK_MAP_H
#define PERFSF_BASE_BLOCK_MAP_H

#include "util/base/intern.h"

struct live_block {
	/* The address is 0 in a free slot. With the process, it is the key. */
	u64 address;
	u64 size;
	u32 process;
	u32 owner;
	/* The number of blocks that a sampled one stands for. */
	u32 count;
};

struct block_map {
	struct live_block *slots;
	size_t nr;
	size_t mask;
	unsigned int bits;
};

#define block_map__for_each(block, map)                                                            \
	for (struct live_block *block = (map)->slots;                                              \
	     block && block <= (map)->slots + (map)->mask; block++)                                \
		if (block->address)

void block_map__release(struct block_map *map);
/* False when memory runs out. */
bool block_map__grow(struct block_map *map);
void block_map__remove(struct block_map *map, const struct live_block *block);

static inline size_t block_map__first_slot(const struct block_map *map, u64 address, u32 process)
{
	return hash__mix(address, process) * 0x9e3779b97f4a7c15 >> (64 - map->bits);
}

/* Makes room for one more block. Call it before the first search too. */
static inline bool block_map__reserve(struct block_map *map)
{
	return likely(map->nr < map->mask / 2) || block_map__grow(map);
}

/* Returns the block, or else the free slot for it. Whoever fills that adds 1 to map->nr. */
static inline struct live_block *block_map__find(const struct block_map *map, u64 address,
						 u32 process)
{
	size_t i = block_map__first_slot(map, address, process);

	while (map->slots[i].address &&
	       (map->slots[i].address != address || map->slots[i].process != process))
		i = (i + 1) & map->mask;
	return &map->slots[i];
}

/* gcc drops a call to a function that only prefetches. */
static inline __attribute__((always_inline)) void block_map__prefetch(const struct block_map *map,
								      u64 address, u32 process)
{
	size_t first = block_map__first_slot(map, address, process);

	prefetch(&map->slots[first]);
	prefetch(&map->slots[(first + 2) & map->mask]);
}

#endif

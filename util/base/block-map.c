// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/block-map.h"

#include "util/base/huge-pages.h"

#define FIRST_BITS 8

void block_map__release(struct block_map *map)
{
	free(map->slots);
	*map = (struct block_map){};
}

bool block_map__grow(struct block_map *map)
{
	struct block_map old = *map;
	unsigned int bits = old.slots ? old.bits + 1 : FIRST_BITS;
	struct live_block *slots = huge_pages__alloc_zeroed(sizeof(*slots) << bits);

	if (!slots)
		return false;
	*map = (struct block_map){ slots, old.nr, ((size_t)1 << bits) - 1, bits };
	block_map__for_each(block, &old)
		*block_map__find(map, block->address, block->process) = *block;
	free(old.slots);
	return true;
}

/* Later blocks of the same run move into the gap, so that no search ends too early. */
void block_map__remove(struct block_map *map, const struct live_block *block)
{
	size_t hole = block - map->slots;

	for (size_t i = (hole + 1) & map->mask; map->slots[i].address; i = (i + 1) & map->mask) {
		size_t first =
			block_map__first_slot(map, map->slots[i].address, map->slots[i].process);

		if (((i - first) & map->mask) >= ((i - hole) & map->mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].address = 0;
	map->nr--;
}

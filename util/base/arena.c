// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/arena.h"

#include <stdlib.h>
#include <string.h>

#define MIN_BLOCK 2048
#define MAX_BLOCK (1 << 20)

struct arena_block {
	struct arena_block *next;
	size_t size;
	u8 data[];
};

static bool add_block(struct arena *arena, size_t wanted)
{
	size_t usual = arena->blocks ? MIN(arena->blocks->size * 2, MAX_BLOCK) : MIN_BLOCK;
	size_t size = MAX(wanted, usual);
	struct arena_block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		return false;
	block->next = arena->blocks;
	block->size = size;
	*arena = (struct arena){ .blocks = block, .next = block->data, .left = size };
	return true;
}

void *arena__alloc(struct arena *arena, size_t size)
{
	void *memory;

	if (size > SIZE_MAX / 2)
		return NULL;
	size = (MAX(size, 1) + 7) & ~(size_t)7;
	if (size > arena->left && !add_block(arena, size))
		return NULL;
	memory = arena->next;
	arena->next += size;
	arena->left -= size;
	return memory;
}

void *arena__copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena__alloc(arena, size + 1);

	return copy && size ? memcpy(copy, data, size) : copy;
}

void arena__release(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *next = arena->blocks->next;

		free(arena->blocks);
		arena->blocks = next;
	}
	*arena = (struct arena){};
}

/* SPDX-License-Identifier: GPL-2.0-only */
/* Many small allocations that are freed together. Zeroed is empty. */
#ifndef PERFSF_BASE_ARENA_H
#define PERFSF_BASE_ARENA_H

#include "util/base/types.h"

struct arena {
	struct arena_block *blocks;
	u8 *next;
	size_t left;
};

/* Zeroed and 8-byte aligned; NULL when memory runs out. */
void *arena__alloc(struct arena *arena, size_t size);
/* A copy of @size bytes, with a NUL after them. */
void *arena__copy(struct arena *arena, const void *data, size_t size);
void arena__release(struct arena *arena);

#endif

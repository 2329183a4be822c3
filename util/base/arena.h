/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes many small allocations that are freed together. A zeroed arena is empty. */
#ifndef PERFSF_BASE_ARENA_H
#define PERFSF_BASE_ARENA_H

#include "util/base/types.h"

struct arena {
	struct arena_block *blocks;
	u8 *next;
	size_t left;
};

/* Returns zeroed memory that is aligned to 8 bytes, or NULL when memory runs out. */
void *arena__alloc(struct arena *arena, size_t size);
/* Returns a copy of @size bytes with a NUL after them, or NULL when memory runs out. */
void *arena__copy(struct arena *arena, const void *data, size_t size);
void arena__release(struct arena *arena);

#endif

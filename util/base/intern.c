// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/intern.h"

#include "util/base/huge-pages.h"

bool id_index__grow(struct id_index *index)
{
	u64 size = index->slots ? ((u64)index->mask + 1) * 2 : 16;
	struct id_slot *slots =
		size <= UINT32_MAX ? huge_pages__alloc_zeroed(size * sizeof(*slots)) : NULL;

	if (!slots)
		return false;
	for (u64 old = 0; index->slots && old <= index->mask; old++) {
		u32 i = index->slots[old].hash;

		if (!index->slots[old].occupant)
			continue;
		while (slots[i & (size - 1)].occupant)
			i++;
		slots[i & (size - 1)] = index->slots[old];
	}
	free(index->slots);
	*index = (struct id_index){ .slots = slots, .mask = size - 1 };
	return true;
}

const char *string_pool__add(struct string_pool *pool, const char *text, size_t length)
{
	struct id_slot *slot;
	const char *copy;
	u32 hash;

	length = strnlen(text, length);
	hash = hash__bytes(text, length);
	if (pool->strings.nr >= pool->index.mask / 2 && !id_index__grow(&pool->index))
		return NULL;
	for (u32 i = hash; (slot = &pool->index.slots[i & pool->index.mask])->occupant; i++) {
		if (slot->hash != hash)
			continue;
		copy = pool->strings.at[slot->occupant - 1];
		if (!strncmp(copy, text, length) && !copy[length])
			return copy;
	}
	copy = arena__copy(&pool->arena, text, length);
	if (!copy || !vec__push(&pool->strings, copy))
		return NULL;
	*slot = (struct id_slot){ .hash = hash, .occupant = pool->strings.nr };
	return copy;
}

void string_pool__release(struct string_pool *pool)
{
	arena__release(&pool->arena);
	vec__release(&pool->strings);
	free(pool->index.slots);
	pool->index = (struct id_index){};
}

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stable sorts in linear time, for lists so long that a comparison sort would spend its time on
 * cache misses. They return false when memory runs out.
 */
#ifndef PERFSF_BASE_RADIX_SORT_H
#define PERFSF_BASE_RADIX_SORT_H

#include <stdlib.h>
#include <string.h>

#include "util/base/huge-pages.h"
#include "util/base/types.h"

#define RADIX_SORT_THRESHOLD 64
#define RADIX_MAX_DIGIT_BITS 11

static inline u64 radix_sort__key(const u8 *items, size_t index, size_t size)
{
	return *(const u64 *)(items + index * size);
}

static inline __attribute__((always_inline)) void radix_sort__insert(u8 *items, u32 nr, size_t size)
{
	u8 item[size];

	for (size_t i = 1; i < nr; i++) {
		u64 key = radix_sort__key(items, i, size);
		size_t place = i;

		memcpy(item, items + i * size, size);
		for (; place && radix_sort__key(items, place - 1, size) > key; place--)
			memcpy(items + place * size, items + (place - 1) * size, size);
		memcpy(items + place * size, item, size);
	}
}

static inline __attribute__((always_inline)) void
radix_sort__by_digit(const u8 *from, u8 *to, u32 nr, size_t size, unsigned int shift, u32 mask)
{
	u32 places[(1 << RADIX_MAX_DIGIT_BITS) + 1];

	memset(places, 0, (mask + 2) * sizeof(u32));
	for (u32 i = 0; i < nr; i++)
		places[(radix_sort__key(from, i, size) >> shift & mask) + 1]++;
	for (u32 digit = 1; digit <= mask; digit++)
		places[digit] += places[digit - 1];
	for (u32 i = 0; i < nr; i++)
		memcpy(to + places[radix_sort__key(from, i, size) >> shift & mask]++ * size,
		       from + i * size, size);
}

/* @varying has the bits in which the keys differ. Only those need to be sorted. */
static inline __attribute__((always_inline)) bool radix_sort__by_bits(u8 *items, u32 nr,
								      size_t size, u64 varying)
{
	u32 mask = (1 << MIN(g_bit_storage(nr), RADIX_MAX_DIGIT_BITS)) - 1;
	u8 *spare = huge_pages__alloc(nr * size), *from = items;

	if (!spare)
		return false;
	while (varying) {
		unsigned int shift = __builtin_ctzll(varying);
		u8 *to = from == items ? spare : items;

		radix_sort__by_digit(from, to, nr, size, shift, mask);
		from = to;
		varying &= ~((u64)mask << shift);
	}
	if (from != items)
		memcpy(items, from, nr * size);
	free(spare);
	return true;
}

/* Sorts items of @size bytes by the u64 with which each begins. */
static inline __attribute__((always_inline)) bool radix_sort(void *items, u32 nr, size_t size)
{
	bool sorted = true;
	u64 varying = 0;

	for (u32 i = 1; i < nr; i++) {
		u64 before = radix_sort__key(items, i - 1, size),
		    key = radix_sort__key(items, i, size);

		sorted &= before <= key;
		varying |= before ^ key;
	}
	if (sorted)
		return true;
	if (nr >= RADIX_SORT_THRESHOLD)
		return radix_sort__by_bits(items, nr, size, varying);
	radix_sort__insert(items, nr, size);
	return true;
}

struct sort_item {
	union {
		u64 key;
		const char *text;
	};
	u32 id;
};

bool radix_sort__by_key(struct sort_item *items, u32 nr);
/* The order is that of strcmp(). */
bool radix_sort__by_text(struct sort_item *items, u32 nr);

#endif

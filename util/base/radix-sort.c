// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/radix-sort.h"

#include "util/base/vec.h"

#define PREFETCH_DISTANCE 8

/* Items whose texts are equal before the offset @depth. */
struct text_range {
	u32 start;
	u32 nr;
	size_t depth;
};

typedef VEC(struct text_range) text_ranges;

bool radix_sort__by_key(struct sort_item *items, u32 nr)
{
	return radix_sort(items, nr, sizeof(*items));
}

/* Returns the first eight bytes of @text as a number, with zeros after its end. */
static u64 key_of_text(const char *text)
{
	u64 key = 0;

	for (int shift = 56; shift >= 0 && *text; shift -= 8)
		key |= (u64)(u8)*text++ << shift;
	return key;
}

/* Sorts a range of @order by its next eight bytes, and lists the ties whose texts go on. */
static bool sort_range(const struct sort_item *items, struct sort_item *order,
		       struct text_range range, text_ranges *ties)
{
	u32 last = range.start + range.nr;

	for (u32 i = range.start; i < last; i++) {
		if (i + PREFETCH_DISTANCE < last)
			prefetch(items[order[i + PREFETCH_DISTANCE].id].text + range.depth);
		order[i].key = key_of_text(items[order[i].id].text + range.depth);
	}
	if (!radix_sort__by_key(order + range.start, range.nr))
		return false;
	for (u32 start = range.start, end = start; start < last; start = end) {
		while (end < last && order[end].key == order[start].key)
			end++;
		if (end - start > 1 && (u8)order[start].key &&
		    !vec__push(ties, (struct text_range){ start, end - start, range.depth + 8 }))
			return false;
	}
	return true;
}

bool radix_sort__by_text(struct sort_item *items, u32 nr)
{
	g_autofree struct sort_item *order = huge_pages__alloc((nr + 1UL) * sizeof(*items));
	text_ranges ties = {};
	bool ok = order && vec__push(&ties, (struct text_range){ 0, nr });

	for (u32 i = 0; ok && i < nr; i++)
		order[i].id = i;
	while (ok && ties.nr)
		ok = sort_range(items, order, ties.at[--ties.nr], &ties);
	for (u32 i = 0; ok && i < nr; i++)
		order[i] = items[order[i].id];
	if (ok && nr)
		memcpy(items, order, nr * sizeof(*items));
	vec__release(&ties);
	return ok;
}

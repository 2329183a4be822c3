// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/graph/buckets.h"

bool buckets__fill(struct buckets *buckets, u32 nr_buckets, const u32 *bucket_of, u32 nr_items)
{
	u32 *starts = buckets->starts = calloc((size_t)nr_buckets + 1, sizeof(u32));

	buckets->items = calloc((size_t)nr_items + 1, sizeof(u32));
	if (!starts || !buckets->items)
		return false;
	for (u32 i = 0; i < nr_items; i++)
		if (bucket_of[i] != NO_ID)
			starts[bucket_of[i]]++;
	for (u32 i = 0; i < nr_buckets; i++)
		starts[i + 1] += starts[i];
	/* Each entry is now its bucket's end, and filling from the back brings it to the start. */
	for (u32 i = nr_items; i--;)
		if (bucket_of[i] != NO_ID)
			buckets->items[--starts[bucket_of[i]]] = i;
	return true;
}

void buckets__release(struct buckets *buckets)
{
	g_clear_pointer(&buckets->starts, free);
	g_clear_pointer(&buckets->items, free);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/vec.h"

/* Indices are u32, and the values above this limit are left for markers such as NO_ID. */
#define MAX_ITEMS (UINT32_MAX / 2)

bool vec__grow(void **items, u32 *capacity, u64 wanted, size_t item_size)
{
	u64 grown = MIN(MAX(MAX(wanted, (u64)*capacity * 2), 8), MAX_ITEMS);
	void *moved;

	if (wanted > MAX_ITEMS)
		return false;
	moved = reallocarray(*items, grown, item_size);
	if (!moved)
		return false;
	*items = moved;
	*capacity = grown;
	return true;
}

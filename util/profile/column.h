/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Holds a number for each id. Most costs are small or 0, so each page of ids stores its numbers in
 * as few bytes as its largest needs. A zeroed column is empty.
 */
#ifndef PERFSF_PROFILE_COLUMN_H
#define PERFSF_PROFILE_COLUMN_H

#include "util/base/vec.h"

#define COLUMN_PAGE_SIZE 256

struct column_page {
	void *numbers;
	/* Each number has 1, 2, 4 or 8 bytes. A page that holds only zeros has the width 0. */
	u32 width;
};

typedef struct {
	VEC(struct column_page) pages;
	/* All ids from this one on have the value 0. */
	u32 nr;
} column;

static inline u64 column_page__get(const struct column_page *page, u32 index)
{
	switch (page->width) {
	case 0:
		return 0;
	case 1:
		return ((const u8 *)page->numbers)[index];
	case 2:
		return ((const u16 *)page->numbers)[index];
	case 4:
		return ((const u32 *)page->numbers)[index];
	default:
		return ((const u64 *)page->numbers)[index];
	}
}

static inline u64 column__get(const column *values, u32 id)
{
	if (id >= values->nr)
		return 0;
	return column_page__get(&values->pages.at[id / COLUMN_PAGE_SIZE], id % COLUMN_PAGE_SIZE);
}

/* Returns false when memory runs out. */
bool column__add(column *values, u32 id, u64 value);
void column__release(column *values);

#endif

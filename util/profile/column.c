// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/column.h"

static inline void store(struct column_page *page, u32 index, u64 value)
{
	switch (page->width) {
	case 1:
		((u8 *)page->numbers)[index] = value;
		break;
	case 2:
		((u16 *)page->numbers)[index] = value;
		break;
	case 4:
		((u32 *)page->numbers)[index] = value;
		break;
	default:
		((u64 *)page->numbers)[index] = value;
	}
}

static u32 width_of(u64 value)
{
	return value > UINT32_MAX ? 8 : value > UINT16_MAX ? 4 : value > UINT8_MAX ? 2 : 1;
}

/* Only the first @nr_used numbers of @page can differ from 0. */
static bool widen(struct column_page *page, u32 width, u32 nr_used)
{
	struct column_page wider = { calloc(COLUMN_PAGE_SIZE, width), width };

	if (!wider.numbers)
		return false;
	for (u32 i = 0; page->width && i < nr_used; i++)
		store(&wider, i, column_page__get(page, i));
	free(page->numbers);
	*page = wider;
	return true;
}

bool column__add(column *values, u32 id, u64 value)
{
	u32 index = id % COLUMN_PAGE_SIZE;
	struct column_page *page;

	if (!vec__pad(&values->pages, id / COLUMN_PAGE_SIZE + 1))
		return false;
	values->nr = MAX(values->nr, id + 1);
	page = &values->pages.at[id / COLUMN_PAGE_SIZE];
	value += column_page__get(page, index);
	if (unlikely(width_of(value) > page->width) &&
	    !widen(page, width_of(value), MIN(values->nr - (id - index), COLUMN_PAGE_SIZE)))
		return false;
	store(page, index, value);
	return true;
}

void column__release(column *values)
{
	vec__for_each(page, &values->pages)
		free(page->numbers);
	vec__release(&values->pages);
	values->nr = 0;
}

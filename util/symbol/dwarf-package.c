// SPDX-License-Identifier: GPL-2.0-only
/* The index is that of DWARF 5, section 7.3.5, or its forerunner, GNU's version 2. */
#include "util/symbol/dwarf-package.h"

#include <dwarf.h>

#include "util/base/cursor.h"

struct unit_index {
	u32 version, nr_columns, nr_units, nr_slots;
	struct cursor ids, rows, kinds, offsets, sizes;
};

static bool read_index(struct unit_index *index, const struct image *package)
{
	struct bytes bytes =
		image__section_bytes(package, image__section(package, ".debug_cu_index"));
	struct cursor cursor = cursor__make(bytes.data, bytes.size, package->swap), peek = cursor;
	u64 table_size;

	/* Version 2 is a whole word, and version 5 is its first half. */
	index->version = cursor__u32(&cursor) == 2 ? 2 : cursor__u16(&peek);
	index->nr_columns = cursor__u32(&cursor);
	index->nr_units = cursor__u32(&cursor);
	index->nr_slots = cursor__u32(&cursor);
	table_size = MIN((u64)index->nr_units * index->nr_columns, UINT32_MAX) * sizeof(u32);
	index->ids = cursor__split(&cursor, index->nr_slots * (u64)sizeof(u64));
	index->rows = cursor__split(&cursor, index->nr_slots * (u64)sizeof(u32));
	index->kinds = cursor__split(&cursor, index->nr_columns * (u64)sizeof(u32));
	index->offsets = cursor__split(&cursor, table_size);
	index->sizes = cursor__split(&cursor, table_size);
	return !cursor.overrun && (index->version == 2 || index->version == 5);
}

/* Rows count from 1, and 0 means that there is none. */
static u32 find_row(const struct unit_index *index, u64 id)
{
	u32 mask = index->nr_slots - 1, slot = id & mask, step = (id >> 32 & mask) | 1;

	for (u32 tries = 0; tries < index->nr_slots; tries++, slot = (slot + step) & mask) {
		struct cursor ids = index->ids, rows = index->rows;
		u32 row;

		cursor__take_array(&ids, slot, sizeof(u64));
		cursor__take_array(&rows, slot, sizeof(u32));
		row = cursor__u32(&rows);
		if (!row || cursor__u64(&ids) == id)
			return row;
	}
	return 0;
}

/* Returns NULL for a section that we do not read. */
static struct bytes *section_of(struct dwarf_sections *sections, u32 version, u32 kind)
{
	switch (kind) {
	case DW_SECT_INFO:
		return &sections->at[DEBUG_INFO];
	case DW_SECT_ABBREV:
		return &sections->at[DEBUG_ABBREV];
	case DW_SECT_STR_OFFSETS:
		return &sections->at[DEBUG_STR_OFFSETS];
	case DW_SECT_RNGLISTS:
		return version == 5 ? &sections->at[DEBUG_RNGLISTS] : NULL;
	default:
		return NULL;
	}
}

bool dwarf_package__select(const struct image *package, u64 id, struct dwarf_sections *sections)
{
	struct unit_index index;
	u32 row = read_index(&index, package) ? find_row(&index, id) : 0;

	if (!row || row > index.nr_units)
		return false;
	cursor__take_array(&index.offsets, (row - 1) * (u64)index.nr_columns, sizeof(u32));
	cursor__take_array(&index.sizes, (row - 1) * (u64)index.nr_columns, sizeof(u32));
	for (u32 column = 0; column < index.nr_columns; column++) {
		u32 kind = cursor__u32(&index.kinds);
		struct bytes *section = section_of(sections, index.version, kind);
		u64 offset = cursor__u32(&index.offsets), size = cursor__u32(&index.sizes);

		if (kind > DW_SECT_RNGLISTS || (section && offset + size > section->size))
			return false;
		if (section)
			*section = size ? (struct bytes){ section->data + offset, size } :
					  (struct bytes){};
	}
	return true;
}

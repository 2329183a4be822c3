// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/dwarf-ranges.h"

#include <dwarf.h>

#include "util/base/cursor.h"

struct range_list {
	const struct split_unit *unit;
	struct cursor cursor;
	u64 base;
	u8 address_size;
	range_visitor *visit;
	void *context;
};

static u64 take_sized(struct cursor *cursor, u8 size)
{
	return size == sizeof(u64) ? cursor__u64(cursor) : cursor__u32(cursor);
}

static u64 take_address(struct range_list *list)
{
	return take_sized(&list->cursor, list->address_size);
}

static u64 take_indexed_address(struct range_list *list)
{
	struct bytes table = list->unit->handle.sections.at[DEBUG_ADDR];
	struct cursor addresses = cursor__make(table.data, table.size, list->cursor.swap);

	cursor__take_array(&addresses, cursor__uleb128(&list->cursor), list->address_size);
	return take_sized(&addresses, list->address_size);
}

static void add_range(struct range_list *list, u64 start, u64 end)
{
	if (!list->cursor.overrun)
		list->visit(start, end, list->context);
}

/* Reads an entry of DWARF 4. Returns false at the end of the list. */
static bool read_pair(struct range_list *list)
{
	u64 start = take_address(list), end = take_address(list);

	if (start == (list->address_size == sizeof(u64) ? UINT64_MAX : UINT32_MAX))
		list->base = end;
	else if (start || end)
		add_range(list, list->base + start, list->base + end);
	return start || end;
}

/* Reads an entry of DWARF 5. Returns false at the end of the list. */
static bool read_entry(struct range_list *list)
{
	u8 kind = cursor__u8(&list->cursor);
	bool indexed = kind <= DW_RLE_startx_length;
	u64 (*take)(struct range_list *) = indexed ? take_indexed_address : take_address;
	u64 start;

	switch (kind) {
	case DW_RLE_base_addressx:
	case DW_RLE_base_address:
		list->base = take(list);
		return true;
	case DW_RLE_startx_endx:
	case DW_RLE_start_end:
		start = take(list);
		add_range(list, start, take(list));
		return true;
	case DW_RLE_startx_length:
	case DW_RLE_start_length:
		start = take(list);
		add_range(list, start, start + cursor__uleb128(&list->cursor));
		return true;
	case DW_RLE_offset_pair:
		start = list->base + cursor__uleb128(&list->cursor);
		add_range(list, start, list->base + cursor__uleb128(&list->cursor));
		return true;
	default:
		return false;
	}
}

/* Moves @cursor from the start of the unit's range lists to the one that @ranges names. */
static void seek_list(struct cursor *cursor, Dwarf_Attribute *ranges, u8 offset_size)
{
	struct cursor offsets;
	Dwarf_Word value = 0;

	cursor->overrun |= !!dwarf_formudata(ranges, &value);
	if (ranges->form == DW_FORM_rnglistx) {
		/* The header ends with a count, and the offsets that follow count from its end. */
		cursor__take(cursor, offset_size == sizeof(u64) ? 20 : 12);
		offsets = *cursor;
		cursor__take_array(&offsets, value, offset_size);
		value = take_sized(&offsets, offset_size);
		cursor->overrun |= offsets.overrun;
	}
	cursor__take(cursor, value);
}

/* libdw would count these ranges from 0, since it does not know the unit's skeleton. */
static void read_split_ranges(struct range_list *list, Dwarf_Attribute *ranges)
{
	Dwarf_Half version;
	u8 offset_size;

	if (dwarf_cu_info(ranges->cu, &version, NULL, NULL, NULL, NULL, &list->address_size,
			  &offset_size))
		return;
	seek_list(&list->cursor, ranges, offset_size);
	while (!list->cursor.overrun && (version < 5 ? read_pair(list) : read_entry(list)))
		continue;
}

void die__for_each_range(Dwarf_Die *die, const struct split_unit *unit, range_visitor *visit,
			 void *context)
{
	Dwarf_Attribute ranges;
	Dwarf_Addr base, start, end;

	if (unit && dwarf_attr(die, DW_AT_ranges, &ranges)) {
		struct range_list list = {
			unit, cursor__make(unit->ranges.data, unit->ranges.size, unit->handle.swap),
			unit->base_address, .visit = visit, .context = context
		};

		read_split_ranges(&list, &ranges);
		return;
	}
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		visit(start, end, context);
}

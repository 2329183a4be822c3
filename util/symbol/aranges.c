// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/aranges.h"

#define ARANGES_VERSION 2
/* The header is padded to the size of one range. */
#define HEADER_PADDING 4

/* Only the usual form is read: 32-bit DWARF with 64-bit addresses. Any other ends the section. */
static bool read_set(struct cursor *section, u64 *unit_offset, struct cursor *ranges)
{
	u16 version;
	u8 address_size, segment_size;

	*ranges = cursor__split(section, cursor__u32(section));
	version = cursor__u16(ranges);
	*unit_offset = cursor__u32(ranges);
	address_size = cursor__u8(ranges);
	segment_size = cursor__u8(ranges);
	cursor__take(ranges, HEADER_PADDING);
	return !section->overrun && !ranges->overrun && version == ARANGES_VERSION &&
	       address_size == sizeof(u64) && !segment_size;
}

struct cursor aranges__of_unit(struct cursor *section, u64 unit_offset)
{
	struct cursor rest = *section, ranges;
	u64 listed;

	while (read_set(&rest, &listed, &ranges) && listed <= unit_offset) {
		*section = rest;
		if (listed == unit_offset)
			return ranges;
	}
	return cursor__make(NULL, 0, false);
}

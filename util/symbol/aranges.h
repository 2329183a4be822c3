/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads .debug_aranges, which lists the addresses of each unit. That is much quicker than asking
 * libdw for the units' own attributes. The section is optional, and may leave out any unit.
 */
#ifndef PERFSF_SYMBOL_ARANGES_H
#define PERFSF_SYMBOL_ARANGES_H

#include "util/base/cursor.h"

/*
 * Returns the ranges of the unit at @unit_offset in .debug_info, for aranges__next(). They are
 * empty if the unit is not listed. Ask for the units in order, because this advances @section.
 */
struct cursor aranges__of_unit(struct cursor *section, u64 unit_offset);

static inline bool aranges__next(struct cursor *ranges, u64 *start, u64 *end)
{
	*start = cursor__u64(ranges);
	*end = *start + cursor__u64(ranges);
	return !ranges->overrun;
}

#endif

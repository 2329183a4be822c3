/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the address ranges of a DWARF entry, also in a split unit. */
#ifndef PERFSF_SYMBOL_DWARF_RANGES_H
#define PERFSF_SYMBOL_DWARF_RANGES_H

#include "util/symbol/dwarf-split.h"

typedef void range_visitor(u64 start, u64 end, void *context);
/* Visits the addresses of @die. @unit is its split unit, or NULL if it is in none. */
void die__for_each_range(Dwarf_Die *die, const struct split_unit *unit, range_visitor *visit,
			 void *context);

#endif

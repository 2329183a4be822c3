/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the sections of one split unit in a .dwp package. The bytes are not trusted. */
#ifndef PERFSF_SYMBOL_DWARF_PACKAGE_H
#define PERFSF_SYMBOL_DWARF_PACKAGE_H

#include "util/symbol/dwarf-handle.h"

/*
 * Narrows @sections, which are those of the whole @package, to the parts that the unit @id has in
 * them. Returns false if the package lacks the unit, or is damaged.
 */
bool dwarf_package__select(const struct image *package, u64 id, struct dwarf_sections *sections);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens an image with libdw, in a way that never opens a FIFO or a device. */
#ifndef PERFSF_SYMBOL_DWARF_HANDLE_H
#define PERFSF_SYMBOL_DWARF_HANDLE_H

#include <elfutils/libdw.h>

#include "util/object/image.h"

struct dwarf_handle {
	Dwarf *dwarf;
	Elf *elf;
	GString *section_names;
	/* libdw looks for .dwo files in this directory. */
	char *directory;
};

/* The caller must release @handle even if this fails. */
bool dwarf_handle__open(struct dwarf_handle *handle, const struct image *image);
void dwarf_handle__release(struct dwarf_handle *handle);

/* Returns the name of the .dwo file that holds the rest of @unit, or NULL if it has none. */
const char *dwarf_handle__split_name(Dwarf_Die *unit);
bool dwarf_handle__split_unit(const struct dwarf_handle *handle, Dwarf_Die *skeleton,
			      Dwarf_Die *split);

static inline const char *die__string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens an image with libdw, in a way that never opens a FIFO or a device. */
#ifndef PERFSF_SYMBOL_DWARF_HANDLE_H
#define PERFSF_SYMBOL_DWARF_HANDLE_H

#include <elfutils/libdw.h>

#include "util/object/image.h"

/* The sections that lines and inlined calls need. */
enum dwarf_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_LINE,
	DEBUG_LINE_STR,
	DEBUG_ADDR,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	NR_DWARF_SECTIONS
};

struct dwarf_sections {
	struct bytes at[NR_DWARF_SECTIONS];
};

struct dwarf_handle {
	Dwarf *dwarf;
	struct dwarf_sections sections;
	/* The byte order is not the host's. */
	bool swap;
	Elf *elf;
	GString *section_names;
};

/* The names of the sections end with @suffix, which is "" or ".dwo". */
struct dwarf_sections dwarf_sections__of(const struct image *image, const char *suffix);

/* The caller must release @handle even if these fail. */
bool dwarf_handle__open(struct dwarf_handle *handle, const struct image *image);
/* Takes only the class and the byte order from @image. */
bool dwarf_handle__open_sections(struct dwarf_handle *handle, const struct image *image,
				 const struct dwarf_sections *sections);
/* Leaves @handle zeroed. */
void dwarf_handle__release(struct dwarf_handle *handle);

static inline const char *die__string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

#endif

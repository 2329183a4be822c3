/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds a .sframe section to a linked 64-bit file, without moving anything that is loaded. A new
 * read-only segment after all the others holds the longer list of program headers and the table.
 */
#ifndef PERFSF_SFRAME_TOOLS_ADD_SECTION_H
#define PERFSF_SFRAME_TOOLS_ADD_SECTION_H

#include <stdio.h>

#include "util/object/image.h"

struct file_layout;

struct file_layout *file_layout__plan(const struct image *image, GError **err);
void file_layout__free(struct file_layout *layout);
DEFINE_AUTO(file_layout)

/* Returns the link-time address that the table will have. */
u64 file_layout__table_address(const struct file_layout *layout);
/* Writes the whole new file. It can be called only once. */
void file_layout__write(struct file_layout *layout, struct bytes table, FILE *out);

#endif

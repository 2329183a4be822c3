/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adding a .sframe section to a linked 64-bit file. Nothing that is loaded moves: a new read-only
 * segment behind all the others holds the longer list of program headers, and then the table.
 */
#ifndef PERFSF_SFRAME_TOOLS_ADD_SECTION_H
#define PERFSF_SFRAME_TOOLS_ADD_SECTION_H

#include <stdio.h>

#include "util/object/image.h"

struct file_layout;

struct file_layout *file_layout__plan(const struct image *image, GError **err);
void file_layout__free(struct file_layout *layout);
DEFINE_AUTO(file_layout)

/* The link-time address that the table will have. */
u64 file_layout__table_address(const struct file_layout *layout);
/* Writes the whole new file, once. */
void file_layout__write(struct file_layout *layout, struct bytes table, FILE *out);

#endif

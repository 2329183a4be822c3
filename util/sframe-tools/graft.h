/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adding a .sframe section to a linked 64-bit file. Nothing that is loaded moves: a new read-only
 * segment behind all the others holds the longer list of program headers, and then the table.
 */
#ifndef PERFSF_SFRAME_TOOLS_GRAFT_H
#define PERFSF_SFRAME_TOOLS_GRAFT_H

#include <stdio.h>

#include "util/object/image.h"

struct graft;

struct graft *graft__plan(const struct image *image, GError **err);
void graft__free(struct graft *graft);
DEFINE_AUTO(graft)

/* The link-time address that the table will have. */
u64 graft__address(const struct graft *graft);
/* Writes the whole new file, once. */
void graft__write(struct graft *graft, struct bytes table, FILE *out);

#endif

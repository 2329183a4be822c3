/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A kernel module's file is a relocatable object: each section begins at 0, and its DWARF is
 * unfinished. This gives the file the addresses that the module had when it was loaded.
 */
#ifndef PERFSF_SYMBOL_MODULE_H
#define PERFSF_SYMBOL_MODULE_H

#include "util/base/arena.h"
#include "util/object/object.h"

/*
 * Returns a second image of @file, in which code lies where object__address() puts it and DWARF is
 * relocated to match. It needs @file and @arena to stay. Returns NULL if that cannot be done.
 */
struct image *module__relocate(struct object *module, const struct image *file,
			       struct arena *arena);

#endif

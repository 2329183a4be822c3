/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the units of split DWARF, from .dwo files or a .dwp package. libdw finds only .dwo files,
 * and only by their paths, so it could read none from an archive. Here each unit is given to it as
 * DWARF of its own, together with the unit's share of the program's addresses.
 */
#ifndef PERFSF_SYMBOL_DWARF_SPLIT_H
#define PERFSF_SYMBOL_DWARF_SPLIT_H

#include "util/object/split-dwarf.h"
#include "util/symbol/dwarf-handle.h"

struct split_unit {
	Dwarf_Die root;

	/* Only dwarf-split.c and dwarf-ranges.c use the remaining fields. */
	struct dwarf_handle handle;
	/* The unit is in either its .dwo file or a package. The other is NULL. */
	struct image *file;
	const struct image *package;
	/* The unit's range lists, and the address that they count from. */
	struct bytes ranges;
	u64 base_address;
};

/* Start with zeros, and set the first two fields. */
struct split_units {
	struct object *object;
	/* The handle that holds the skeleton units. */
	const struct dwarf_handle *skeletons;

	/* The remaining fields are private. */
	VEC(struct image *) packages;
	u32 package_position;
	VEC(struct split_unit *) open;
};

void split_units__release(struct split_units *units);
/* Whether the rest of @unit is in another file. */
bool dwarf_unit__is_skeleton(Dwarf_Die *unit);
/* Returns NULL if no file holds the rest of @skeleton. The result lives as long as @units. */
const struct split_unit *split_units__open(struct split_units *units, Dwarf_Die *skeleton);

/* Writes the files of @object's split units to @archive. Returns how many units have none. */
u32 split_dwarf__write_to_archive(struct object *object, FILE *archive,
				  struct string_pool *written);

#endif

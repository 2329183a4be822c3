/* SPDX-License-Identifier: GPL-2.0-only */
/* The files besides its image that name an object's code. Each is found once, on first need. */
#ifndef PERFSF_OBJECT_COMPANIONS_H
#define PERFSF_OBJECT_COMPANIONS_H

#include "util/object/object.h"

/* Like object__debug_image(), but asks debuginfod too where DEBUGINFOD_URLS is set. */
const struct image *object__fetch_debug_image(struct object *object);
/* The image with the object's DWARF, fetched if need be. */
const struct image *object__dwarf_image(struct object *object);
/* The file that dwz moved part of that DWARF to. */
const struct image *object__dwarf_supplement(struct object *object);
/* The symbols compressed in .gnu_debugdata. */
const struct image *object__mini_debug_image(struct object *object);

/* The symbol that the recording places the kernel by, in the terms of object__address(). */
struct kernel_anchor {
	/* NULL where the recording hides its address. */
	const char *symbol;
	u64 address;
};

struct kernel_anchor object__kernel_anchor(const struct object *object);

struct kallsyms {
	/* Empty unless it is known to be of the recorded kernel or module. */
	struct bytes text;
	/* For a module, where it starts in @text's addresses. */
	u64 module_start;
	/* @text may be from another boot, in which the module lay elsewhere. */
	bool module_start_is_guess;
};

struct kallsyms object__kallsyms(struct object *object);

/* Empty where there is none, or none to trust. */
struct bytes object__jit_map(struct object *object);
struct bytes object__jit_dump(struct object *object);

/* When its image was written, in ns since 1970; 0 where that is unknown. */
u64 object__build_time(struct object *object);
/* The size of the mapping that first described it. */
u64 object__mapped_size(const struct object *object);
bool object_set__has_monotonic_clock(struct object_set *set);

#endif

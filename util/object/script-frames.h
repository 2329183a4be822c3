/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The frames that a recorder names by reading a running process: those of scripts and of Java. No
 * file can name them later, so a recording holds their names, and its samples refer to them by
 * number. Each belongs to an object of the kind OBJECT_SCRIPT, whose offsets are those numbers.
 */
#ifndef PERFSF_OBJECT_SCRIPT_FRAMES_H
#define PERFSF_OBJECT_SCRIPT_FRAMES_H

#include "util/object/object.h"
#include "util/process/address-space.h"

#define MAX_SCRIPT_FRAMES (1 << 22)
/* The most bytes of each name and path, and the most functions that are inlined into one. */
#define MAX_SCRIPT_TEXT 4096
#define MAX_SCRIPT_INLINING 64

struct script_function {
	/* The path of its object: a source file, or a name in brackets. */
	const char *module;
	const char *name, *file;
	u64 line;

	/* The set fills in the rest. Functions are numbered from 0. */
	u32 number;
	/* This maps the whole object at address 0. */
	const struct mapping *map;
};

struct script_frame {
	const struct script_function *function;
	u32 line;
	/* The frame that this one is inlined into, which has a lower number, or NO_ID. */
	u32 host;

	/* This stands for the frame's address, and is the same in every recording. */
	u64 address;
	u32 inline_depth;
};

/*
 * Returns the set's own copy, or NULL if the set is full. Any thread may call it, but only the one
 * that adds objects may bring in a new module.
 */
const struct script_function *object_set__add_function(struct object_set *set,
						       const struct script_function *function);
/* Returns the frame's number, or NO_ID if the set is full or @function is NULL. */
u32 object_set__add_frame(struct object_set *set, const struct script_function *function, u32 line,
			  u32 host);
/* Any thread may call this. It returns NULL for a number that is not in use. */
const struct script_frame *object_set__frame(const struct object_set *set, u64 number);

#endif

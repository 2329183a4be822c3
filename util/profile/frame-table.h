/* SPDX-License-Identifier: GPL-2.0-only */
/* Stores each distinct frame once. A zeroed table is empty. */
#ifndef PERFSF_PROFILE_FRAME_TABLE_H
#define PERFSF_PROFILE_FRAME_TABLE_H

#include "util/base/intern.h"

/* A frame is one address at one level of inlining. */
struct frame {
	/*
	 * The link-time address, or the file offset if the file is missing. A caller's address lies
	 * within its call instruction.
	 */
	u64 address;
	/*
	 * The position within @function. Except in the innermost inlined frame, it is a call site.
	 */
	const char *file;
	u32 line;
	u32 function;
	/*
	 * This is 0 for the function that holds the machine code, 1 for one inlined into it, and so
	 * on.
	 */
	u16 inline_depth;
	/*
	 * The frame only carries out a wait or an allocation, so a caller gets its self cost.
	 */
	u16 for_caller;
	/* An index into the profile's branches. It is 0 unless a view of branches was asked for. */
	u32 branch;
};

/* A hash table of one function's frames. A slot has an id plus one, or 0 if it is free. */
struct function_frames {
	u32 *slots;
	u32 nr_slots;
	u32 nr;
};

/* It can be read like a VEC. */
struct frame_table {
	struct frame *at;
	u32 nr;
	u32 capacity;
	/*
	 * This is private. A function's frames mostly arrive together, so an index for each
	 * function stays in the CPU's cache, where one for millions of frames would not.
	 */
	VEC(struct function_frames) of_function;
};

/* Returns the id of @frame, or NO_ID when memory runs out. */
u32 frame_table__add(struct frame_table *table, const struct frame *frame);
void frame_table__release(struct frame_table *table);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Stores each distinct call stack once, as a frame on top of a shorter stack. */
#ifndef PERFSF_PROFILE_STACK_TABLE_H
#define PERFSF_PROFILE_STACK_TABLE_H

#include "util/base/intern.h"

#define EMPTY_STACK 0

/* A parent's id is always less than its children's. */
struct stack {
	u32 parent;
	/* The innermost frame. */
	u32 frame;
};

/* It can be read like a VEC. */
struct stack_table {
	struct stack *at;
	u32 nr;
	u32 capacity;
	/*
	 * This private hash table holds the deeper stacks that do not directly follow their parent
	 * in @at.
	 */
	struct hashed_stack {
		struct stack stack;
		/* The id is EMPTY_STACK in a free slot. */
		u32 id;
	} * slots;
	u32 mask;
	u32 nr_hashed;
	/* This private array has, for each frame, the stack of that frame alone, or EMPTY_STACK. */
	VEC(u32) roots;
};

/* Adds the empty stack to a new table. Returns false when memory runs out. */
bool stack_table__init(struct stack_table *table);
void stack_table__release(struct stack_table *table);

u32 stack_table__find_or_append(struct stack_table *table, struct stack stack);

/* Returns the id of @frame on top of @parent, or NO_ID when memory runs out. */
static inline u32 stack_table__add(struct stack_table *table, u32 parent, u32 frame)
{
	u32 next = parent + 1;

	if (next < table->nr && table->at[next].parent == parent && table->at[next].frame == frame)
		return next;
	return stack_table__find_or_append(table, (struct stack){ parent, frame });
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stacks of samples before they have names, each stored once. This file decides what a
 * sample's stack is: where it starts, how deep it goes and whether it is cut.
 */
#ifndef PERFSF_SAMPLE_RAW_STACKS_H
#define PERFSF_SAMPLE_RAW_STACKS_H

#include "util/profile/stack-table.h"
#include "util/sample/frame-choice.h"
#include "util/sample/place.h"

/* Stacks that are cut have this root, and the others have EMPTY_STACK. */
#define RAW_CUT_ROOT 1

/* An address in the code, whichever process ran it. */
struct raw_frame {
	/* As in struct place. */
	struct object *object;
	u64 lookup;
	union {
		const struct symbol *jit_function;
		/* Without an object, only the call chain tells whose the address is. */
		uintptr_t is_in_kernel;
	};
	/* Not part of the key: a time at which @jit_function was there. */
	u64 time;
};

/* One sample's stack. Its innermost frame is the sample's ip, unless that is not chosen. */
struct raw_stack {
	/* An id in the table's stacks. It is EMPTY_STACK only if memory ran out. */
	u32 id;
	/* For a stack that is cut, the frame at which the walk ended. */
	u32 last_frame;
	/* The number of the table. */
	u16 table;
	/* An enum walk_stop. */
	u8 stop;
	/* The sample has a call chain, and not just an ip. */
	bool has_chain : 1;
	/* Some of its frames were not chosen. */
	bool lacks_frames : 1;
	/* The sample is of a wait, a waker or an allocation. */
	bool is_for_caller : 1;
};

/* One thread at a time uses a table. */
struct raw_stack_table {
	INTERN(struct raw_frame) frames;
	struct stack_table stacks;
	struct raw_stack_state *state;
};

/* @max_stack is the number of innermost addresses to keep; 0 for all. False without memory. */
bool raw_stack_table__init(struct raw_stack_table *table, struct symbolizer *symbolizer,
			   unsigned int max_stack, enum frame_choice frames);
void raw_stack_table__release(struct raw_stack_table *table);

/* Leaves the result's table number to the caller. */
struct raw_stack raw_stack_table__add(struct raw_stack_table *table,
				      const struct resolved *resolved);

static inline struct raw_frame location__raw_frame(const struct location *location,
						   struct symbolizer *symbolizer, u64 time)
{
	struct place place = location__place(location, symbolizer, time);

	if (unlikely(!place.object))
		return (struct raw_frame){ NULL, place.lookup, .is_in_kernel = location->kernel,
					   time };
	return (struct raw_frame){ place.object, place.lookup, .jit_function = place.jit_function,
				   time };
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of one walk, and the steps that the files of the walk take for each other. */
#ifndef PERFSF_UNWIND_STACK_WALK_H
#define PERFSF_UNWIND_STACK_WALK_H

#include "util/cfi/evaluate.h"
#include "util/unwind/cache.h"

/* A step returns this when it has reached the caller. */
#define WALK_ON WALK_UNKNOWN

struct stack_walk {
	struct unwinder *unwinder;
	const struct unwind_sample *sample;
	const struct arch *arch;
	struct memory stack;
	u64 stack_room;
	struct registers regs;
	/* The pc is the exact place where the code stopped, and not a return address. */
	bool exact;
	/* The mappings of this frame and of an earlier one. Calls often alternate between two. */
	const struct mapping *map, *other_map;
	/* The source of the rule that led to this frame, or NR_WALK_SOURCES for the leaf. */
	enum walk_source source;
	/* A step sets this to the source of its own rule. */
	enum walk_source next_source;
	/* Where that rule was worked out from code, how it was. Otherwise it is CHOICE_STEP. */
	enum step_choice choice;
	/* The walk has met a function that may have changed stacks. */
	bool has_switched;
	/* A frame record has been followed, so the stack pointer is only a lower bound. */
	bool sp_unknown;
	bool on_other_stack;
	struct slot_history *history;
	/* The walk writes its results here. @frames is NULL if only addresses are wanted. */
	u64 *chain;
	struct unwound_frame *frames;
	/* The current frame's place in @chain, while a step from it is taken. */
	u64 *frame;
};

static inline u64 sp_of(const struct stack_walk *walk)
{
	return walk->regs.values[walk->arch->sp];
}

static inline struct cache_key key_of(const struct mapping *map, u64 address)
{
	return (struct cache_key){ map->object, mapping__offset_of(map, address) };
}

static inline bool contains(const struct mapping *map, u64 address)
{
	return map && address - map->start < map->end - map->start;
}

/* Follows only the pc, the stack pointer and the frame pointer. */
enum walk_stop stack_walk__step_by_rule(struct stack_walk *walk, const struct unwind_rule *rule);
/* Follows every register that the row describes. */
enum walk_stop stack_walk__step_by_row(struct stack_walk *walk, const struct cfi_row *row,
				       const struct cfi_sections *sections);
enum walk_stop stack_walk__why_unreadable(const struct stack_walk *walk, u64 address);
enum walk_stop stack_walk__step_by_shape(struct stack_walk *walk, struct code_shape code);
enum walk_stop stack_walk__step_without_table(struct stack_walk *walk);
/* Reads the code because its row needs the vector length or the stack pointer, and we lack it. */
enum walk_stop stack_walk__step_without_row(struct stack_walk *walk);
/* Tells whether the return address of 0 that a step has found is the start of a fiber. */
bool stack_walk__is_at_top(struct stack_walk *walk);
/* Tells whether the leaf is a child that has just come out of clone(), and so has no caller. */
bool stack_walk__is_new_thread(struct stack_walk *walk);
/* Gives the stack pointer its true value again, for a rule that counts from it. */
bool stack_walk__find_sp(struct stack_walk *walk, const struct unwind_rule *rule);
/* Works the frame pointer out from the size of the frame, for a sample that has only sp and pc. */
void stack_walk__find_fp(struct stack_walk *walk);

/* These take a walk that has ended after @nr frames, and return the number that it then has. */
u32 stack_walk__cross_stacks(struct stack_walk *walk, u32 nr, u32 max, struct walk_status *status);
u32 stack_walk__end_at_fiber_entry(struct stack_walk *walk, u32 nr, struct walk_status *status);
u32 unwinder__add_hidden_callers(struct unwinder *unwinder, const struct unwind_sample *sample,
				 u64 *chain, struct unwound_frame *frames, u32 nr, u32 max,
				 struct walk_status *status);

#endif

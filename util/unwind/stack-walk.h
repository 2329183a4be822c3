/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of one walk, and the steps that walk.c and no-table.c take for each other. */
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
	struct registers regs;
	/* The pc is the exact place where the code stopped, and not a return address. */
	bool exact;
	/* The mappings of this frame and of an earlier one. Calls often alternate between two. */
	const struct mapping *map, *other_map;
	/* The source of the rule that led to this frame, or NR_WALK_SOURCES for the leaf. */
	enum walk_source source;
	/*
	 * That rule was worked out from code, so the return address must be seen to follow a call.
	 */
	bool unproven;
	/* A frame record has been followed, so the stack pointer is only a lower bound. */
	bool sp_unknown;
	bool on_other_stack;
	struct slot_history *history;
	/* The walk writes its results here. @frames is NULL if only addresses are wanted. */
	u64 *chain;
	struct unwound_frame *frames;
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
enum walk_stop stack_walk__step_without_table(struct stack_walk *walk);
/* Reads the code because its row needs the vector length or the stack pointer, and we lack it. */
enum walk_stop stack_walk__step_without_row(struct stack_walk *walk);
/* Gives the stack pointer its true value again, for a rule that counts from it. */
bool stack_walk__find_sp(struct stack_walk *walk, const struct unwind_rule *rule);

#endif

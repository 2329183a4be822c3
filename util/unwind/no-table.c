// SPDX-License-Identifier: GPL-2.0-only
/* Takes the steps for which a table is not enough, as step.h chooses them. */
#include "util/unwind/stack-walk.h"

#define TOP_OF_STACK_PROBE 1024
/* This number is the same on every CPU. */
#define CLONE3_NUMBER 435

static const struct code_shape *shape_at_pc(struct stack_walk *walk)
{
	return unwinder__shape(walk->unwinder, key_of(walk->map, walk->regs.values[ARCH_PC]),
			       !walk->exact);
}

static struct frame_state state_of(const struct stack_walk *walk)
{
	const struct arch *arch = walk->arch;

	return (struct frame_state){
		.sp = sp_of(walk),
		.fp = walk->regs.values[arch->fp],
		.sp_unknown = walk->sp_unknown,
		.has_fp = arch->has_frame_records && registers__has(&walk->regs, arch->fp),
		.exact = walk->exact,
		.has_link_register = arch->has_link_register,
		.from_table = walk->source != WALK_FRAME_POINTER,
	};
}

static bool may_be_return_address(struct stack_walk *walk, u64 address)
{
	const struct mapping *map = address_space__find(walk->sample->space, address - 1);

	return map && unwinder__shape(walk->unwinder, key_of(map, address), true)->may_follow_call;
}

/* A wrong table may give a return address of 0 too, but then the real one lies just above. */
bool stack_walk__is_at_top(struct stack_walk *walk)
{
	u64 word;

	for (u64 at = 0; at < TOP_OF_STACK_PROBE; at += STACK_WORD) {
		if (!memory__read(&walk->stack, sp_of(walk) + at, &word))
			return walk->stack.bytes.size < walk->stack_room;
		if (may_be_return_address(walk, word))
			return false;
	}
	return true;
}

/* Reading code costs a page fault, so the registers or a gap in the table must give a reason. */
static bool may_be_in_clone(struct stack_walk *walk, struct cache_key key)
{
	const struct arch *arch = walk->arch;
	u64 number;

	if (!arch->call_number_reg)
		return unwinder__rule(walk->unwinder, key)->kind == RULE_NO_TABLE;
	if (!registers__has(&walk->regs, arch->call_number_reg))
		return false;
	number = walk->regs.values[arch->call_number_reg];
	return number == arch->clone_number || number == CLONE3_NUMBER;
}

/* The parent runs the same instructions, and only the call's result tells the two apart. */
bool stack_walk__is_new_thread(struct stack_walk *walk)
{
	const struct image *image;
	struct machine_code code;
	struct cache_key key;
	u64 address;

	if (!registers__has(&walk->regs, 0) || walk->regs.values[0] ||
	    !walk->arch->may_start_thread)
		return false;
	key = key_of(walk->map, walk->regs.values[ARCH_PC]);
	image = may_be_in_clone(walk, key) ? unwinder__tables(walk->unwinder, key.object)->image :
					     NULL;
	if (!image || !image__address_of(image, key.offset, &address))
		return false;
	code = image__code(image, address);
	return walk->arch->may_start_thread(&code, address);
}

/* A prologue pushes the frame pointer next to the return address before it changes the register. */
static bool has_unlinked_record(struct stack_walk *walk, u64 fp)
{
	u64 word, end = MIN(fp, sp_of(walk) + MAX_PROLOGUE_PUSHES * sizeof(u64));

	for (u64 at = sp_of(walk); at < end && memory__read(&walk->stack, at, &word);
	     at += sizeof(u64))
		if (word == fp && memory__read(&walk->stack, at + sizeof(u64), &word) &&
		    may_be_return_address(walk, word))
			return true;
	return false;
}

static bool has_other_caller(struct stack_walk *walk, u64 fp)
{
	const struct arch *arch = walk->arch;
	u64 word;

	if (arch->has_link_register)
		return registers__has(&walk->regs, arch->ra) &&
		       memory__read(&walk->stack, fp + STACK_WORD, &word) &&
		       word != walk->regs.values[arch->ra];
	if (memory__read(&walk->stack, sp_of(walk), &word) && may_be_return_address(walk, word))
		return true;
	return walk->map->object->kind == OBJECT_JIT && has_unlinked_record(walk, fp);
}

/*
 * After a call, the link register points into the function itself. So one that points into another
 * mapping is still the return address.
 */
static bool links_to_other_mapping(struct stack_walk *walk)
{
	u64 link = walk->regs.values[walk->arch->ra];

	return walk->arch->has_link_register && !contains(walk->map, link) &&
	       address_space__find(walk->sample->space, link);
}

/* A sign may be a stale value in a frame that is set up, so look for proof. */
static void examine_sign(struct stack_walk *walk, struct code_shape *code)
{
	if (!code->has_code && walk->sample->live_pid)
		*code = unwinder__live_shape(walk->unwinder, walk->sample->live_pid, walk->map,
					     walk->regs.values[ARCH_PC]);
	if (!code->has_frame && links_to_other_mapping(walk)) {
		code->frame = (struct frame_shape){ .sp_unknown = true };
		code->has_frame = true;
	}
}

static enum walk_stop take_step(struct stack_walk *walk, const struct frame_shape *shape)
{
	const struct unwind_rule rule = { shape->cfa_offset, shape->fp_offset, shape->ra_offset,
					  shape->from_fp ? RULE_FROM_FP : RULE_FROM_SP };
	enum walk_stop stop = stack_walk__step_by_rule(walk, &rule);

	walk->sp_unknown = shape->sp_unknown;
	return stop;
}

enum walk_stop stack_walk__step_by_shape(struct stack_walk *walk, struct code_shape code)
{
	struct frame_state state = state_of(walk);
	struct frame_shape shape;
	enum step_choice choice;
	enum walk_stop stop;

	if (code_shape__needs_sign(&code, &state) && has_other_caller(walk, state.fp)) {
		state.has_other_caller = true;
		examine_sign(walk, &code);
	}
	choice = code_shape__choose_step(&code, &state, &shape);
	if (choice == CHOICE_FIBER_ENTRY)
		*walk->frame = walk->regs.values[ARCH_PC];
	if (choice == CHOICE_OUTERMOST || choice == CHOICE_FIBER_ENTRY)
		return WALK_WHOLE;
	if (choice == CHOICE_STRAY_POINTER &&
	    (walk->on_other_stack || code.switches_stack || code.is_opaque))
		return WALK_OTHER_STACK;
	if (!step_choice__is_step(choice))
		return WALK_NO_RULE;
	walk->choice = choice;
	walk->has_switched |= choice == CHOICE_SWITCH;
	stop = take_step(walk, &shape);
	return stop && choice == CHOICE_SWITCH ? WALK_OTHER_STACK : stop;
}

enum walk_stop stack_walk__step_without_table(struct stack_walk *walk)
{
	return stack_walk__step_by_shape(walk, *shape_at_pc(walk));
}

enum walk_stop stack_walk__step_without_row(struct stack_walk *walk)
{
	const struct code_shape *code = shape_at_pc(walk);

	if (!(walk->exact ? code->has_frame : code->sets_frame_pointer) ||
	    stack_walk__step_without_table(walk) != WALK_ON)
		return WALK_LOST_REGISTER;
	return WALK_ON;
}

bool stack_walk__find_sp(struct stack_walk *walk, const struct unwind_rule *rule)
{
	const struct frame_shape frame = { rule->cfa_offset, rule->fp_offset, rule->ra_offset };
	const struct frame_state state = state_of(walk);
	u64 sp = code_shape__find_sp(shape_at_pc(walk), &frame, &state);

	if (sp)
		registers__set(&walk->regs, walk->arch->sp, sp);
	return sp;
}

void stack_walk__find_fp(struct stack_walk *walk)
{
	s32 distance;

	if (__builtin_popcountll(walk->sample->regs_mask) > 2)
		return;
	distance =
		unwinder__frame_pointer_distance(walk->unwinder, key_of(walk->map, *walk->frame));
	if (distance < 0)
		return;
	registers__set(&walk->regs, walk->arch->fp, sp_of(walk) + distance);
	walk->choice = CHOICE_TENTATIVE_STEP;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/unwind/precise.h"

#include "util/unwind/cache.h"

/* Between the event and the interrupt, a thread enters at most about this many functions. */
#define MAX_SKID_FRAMES 6

/* An address of the sample, in terms of its object's file. */
struct code_place {
	/* This is NULL if the code has no file, and the other fields are then 0. */
	const struct object_tables *tables;
	struct machine_code code;
	u64 address;
	/* This is empty if no table gives the bounds. */
	struct code_range function;
};

struct precise_walk {
	struct unwinder *unwinder;
	const struct unwind_sample *sample;
	const struct precise_sample *precise;
	struct code_place leaf;
	u64 *chain;
	u32 max, nr;
	struct walk_status *status;
};

static struct code_place place_of(const struct precise_walk *walk, u64 address)
{
	const struct mapping *map = address_space__find(walk->sample->space, address);
	struct code_place place = { map ? unwind_tables__get(walk->unwinder->tables, map->object) :
					  NULL };

	if (!place.tables || place.tables->unusable || !place.tables->image ||
	    !image__address_of(place.tables->image, mapping__offset_of(map, address),
			       &place.address))
		return (struct code_place){};
	place.code = image__code(place.tables->image, place.address);
	cfi_table__bounds(place.tables->eh_frame, place.address, &place.function.start,
			  &place.function.end);
	return place;
}

static bool starts_function(const struct code_place *of, const struct code_place *in, u64 address)
{
	return of->function.end && in->tables == of->tables && address == of->function.start;
}

/* What the code says of a chain. A higher value is better. */
enum evidence {
	CONTRADICTED,
	POSSIBLE,
	/* The second frame waits in a direct call of the first one's function. */
	CONFIRMED,
};

static enum evidence check_call(const struct precise_walk *walk, u64 from, u64 to)
{
	const struct arch *arch = walk->sample->arch;
	struct code_place caller = place_of(walk, from), callee = place_of(walk, to);
	u64 next = caller.address + 1, target;
	struct code_range call = { next - arch->direct_call_size, next }, called;

	if (!caller.tables)
		return POSSIBLE;
	if (!arch->follows_call(&caller.code, next))
		return CONTRADICTED;
	if (!callee.function.end || !arch->next_direct_call(&caller.code, &call, &target))
		return POSSIBLE;
	if (starts_function(&callee, &caller, target))
		return CONFIRMED;
	if (!cfi_table__bounds(caller.tables->eh_frame, target, &called.start, &called.end) ||
	    called.start != target || arch->may_jump_out(&caller.code, called))
		return POSSIBLE;
	return CONTRADICTED;
}

/* Reading a return address from the wrong slot leads to these ends. */
static bool is_implausible(enum walk_stop stop)
{
	return stop == WALK_NO_MAPPING || stop == WALK_BAD_FRAME || stop == WALK_LOST_REGISTER;
}

/* A stack is full of old return addresses, so each near call must lead to the frame before it. */
static enum evidence check_chain(const struct precise_walk *walk,
				 const struct unwind_sample *sample)
{
	struct unwound_frame frames[MAX_SKID_FRAMES];
	u64 chain[MAX_SKID_FRAMES];
	struct walk_status status;
	u32 nr = unwinder__walk_frames(walk->unwinder, sample, chain, frames, MAX_SKID_FRAMES,
				       &status);
	enum evidence first = POSSIBLE;

	if (!nr || is_implausible(status.stop))
		return CONTRADICTED;
	for (u32 i = 1; i < nr; i++) {
		enum evidence evidence = frames[i].kind == FRAME_CALLER ?
						 check_call(walk, chain[i], chain[i - 1]) :
						 POSSIBLE;

		if (evidence == CONTRADICTED)
			return CONTRADICTED;
		first = i == 1 ? evidence : first;
	}
	return first;
}

/* Walks as if the thread were at @pc, and had yet to push the last @pushed bytes. */
static enum evidence walk_from(struct precise_walk *walk, u64 pc, u32 pushed)
{
	struct unwind_sample sample = *walk->sample;
	u64 regs[64];
	u32 nr = 0;

	for (u64 mask = sample.regs_mask; mask; mask &= mask - 1, nr++) {
		u8 reg = arch__from_perf(sample.arch, __builtin_ctzll(mask));

		regs[nr] = reg == ARCH_PC ? pc :
					    sample.regs[nr] + (reg == sample.arch->sp ? pushed : 0);
	}
	sample.regs = regs;
	pushed = MIN(pushed, sample.stack.size);
	sample.stack = (struct bytes){ sample.stack.data + pushed, sample.stack.size - pushed };
	sample.stack_room -= pushed;
	walk->nr = unwinder__walk(walk->unwinder, &sample, walk->chain, walk->max, walk->status);
	return check_chain(walk, &sample);
}

/* PEBS saves the registers when the instruction is done, so a push has moved the stack pointer. */
static enum evidence walk_from_event(struct precise_walk *walk)
{
	const struct arch *arch = walk->sample->arch;
	struct instruction_effect effect = {};
	enum evidence evidence = CONTRADICTED;
	u64 ip = walk->precise->ip;

	if (walk->precise->exact && walk->leaf.tables)
		effect = arch->instruction_effect(&walk->leaf.code, walk->leaf.address);
	if (effect.advance || effect.pushed)
		evidence = walk_from(walk, ip + effect.advance, effect.pushed);
	if (evidence == CONTRADICTED)
		evidence = walk_from(walk, ip, 0);
	walk->chain[0] = ip;
	return evidence;
}

/* The last byte of @frame's call of the leaf, if possible the nearest before @frame; or else 0. */
static u64 find_call_of_leaf(const struct precise_walk *walk, const struct code_place *frame)
{
	const struct arch *arch = walk->sample->arch;
	struct code_range left = frame->function;
	u64 target, found = 0;

	if (frame->tables != walk->leaf.tables)
		return 0;
	while (arch->next_direct_call(&frame->code, &left, &target) &&
	       (!found || left.start <= frame->address))
		if (starts_function(&walk->leaf, frame, target))
			found = left.start + arch->direct_call_size - 2;
	return found;
}

/* Makes the chain the leaf, and then the frames from @first on. */
static void put_leaf_on(struct precise_walk *walk, u32 first)
{
	u32 kept = MIN(walk->nr - first, walk->max - 1);

	if (kept < walk->nr - first)
		walk->status->stop = WALK_TOO_DEEP;
	memmove(walk->chain + 1, walk->chain + first, kept * sizeof(u64));
	walk->chain[0] = walk->precise->ip;
	walk->nr = kept + 1;
}

static bool is_in_leaf(const struct precise_walk *walk, u32 index, const struct code_place *frame)
{
	return walk->chain[index] == walk->precise->ip ||
	       starts_function(&walk->leaf, frame, frame->function.start);
}

/*
 * The chain is from the interrupt. Since the event, the leaf has either stayed on the stack, or
 * returned to one of the frames. Counts the frames that can be its caller, and gives the first.
 */
static u32 find_callers_of_leaf(const struct precise_walk *walk, u32 *index, u64 *address)
{
	bool above_is_leaf = false;
	u32 found = 0;

	for (u32 i = 0; i < MIN(walk->nr, MAX_SKID_FRAMES); i++) {
		struct code_place frame = place_of(walk, walk->chain[i]);
		u64 call = above_is_leaf ? frame.address : find_call_of_leaf(walk, &frame);

		if ((above_is_leaf || call) && !found++) {
			*index = i;
			*address = walk->chain[i] + call - frame.address;
			/* A thread that is still in the function has most likely never left it. */
			if (above_is_leaf && i == 1)
				break;
		}
		above_is_leaf = is_in_leaf(walk, i, &frame);
	}
	return found;
}

/* Returns how many frames of the interrupt can be the leaf's caller, and uses the first. */
static u32 walk_from_interrupt(struct precise_walk *walk)
{
	u32 nr_callers, caller = 0;
	u64 call = 0;

	if (walk_from(walk, walk->precise->interrupt_ip, 0) == CONTRADICTED)
		return 0;
	nr_callers = find_callers_of_leaf(walk, &caller, &call);
	if (nr_callers) {
		walk->chain[caller] = call;
		put_leaf_on(walk, caller);
	}
	return nr_callers;
}

/* Returns false if the leaf's callers cannot be known. */
static bool choose_walk(struct precise_walk *walk)
{
	enum evidence from_event = walk_from_event(walk);
	u32 nr_callers;

	if (from_event == CONFIRMED || !walk->precise->interrupt_ip)
		return from_event != CONTRADICTED;
	nr_callers = walk_from_interrupt(walk);
	return nr_callers ? nr_callers == 1 : walk_from_event(walk) != CONTRADICTED;
}

u32 unwinder__walk_precise(struct unwinder *unwinder, const struct unwind_sample *sample,
			   const struct precise_sample *precise, u64 *chain, u32 max,
			   struct walk_status *status)
{
	struct precise_walk walk = {
		unwinder, sample, precise, .chain = chain, .max = max, .status = status,
	};

	walk.leaf = place_of(&walk, precise->ip);
	/* If the interrupt came in the kernel, the stack pointer is the kernel's, with no copy. */
	if (sample->stack.size && choose_walk(&walk))
		return walk.nr;
	chain[0] = precise->ip;
	*status = (struct walk_status){ .stop = WALK_SKID };
	return 1;
}

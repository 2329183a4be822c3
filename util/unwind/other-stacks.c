// SPDX-License-Identifier: GPL-2.0-only
/* Completes walks that meet the end of a fiber's stack, or a runtime's switch between stacks. */
#include "util/unwind/stack-walk.h"

/* A walk that has passed a fiber's entry fails within this many frames. */
#define MAX_FRAMES_PAST_ENTRY 2

/* The object of the result is NULL if nothing is mapped there. */
static struct cache_key key_at(const struct unwind_sample *sample, u64 address)
{
	const struct mapping *map = address_space__find(sample->space, address);

	return map ? key_of(map, address) : (struct cache_key){};
}

static struct unwind_rule rule_at(struct stack_walk *walk, u64 address)
{
	struct cache_key key = key_at(walk->sample, address);

	return key.object ? *unwinder__rule(walk->unwinder, key) :
			    (struct unwind_rule){ .kind = RULE_STOP };
}

static bool is_plain(struct unwind_rule rule)
{
	return rule.kind == RULE_FROM_SP || rule.kind == RULE_FROM_FP;
}

/* A trampoline keeps its own address in the chain, where Go's table has an ordinary row. */
static bool is_trampoline(struct stack_walk *walk, u64 address)
{
	return rule_at(walk, address - 1).kind == RULE_SIGNAL;
}

/* The entry is looked up less one, where the table of the function before it may apply. */
u32 stack_walk__end_at_fiber_entry(struct stack_walk *walk, u32 nr, struct walk_status *status)
{
	for (u32 i = nr - MIN(nr - 1, MAX_FRAMES_PAST_ENTRY); i < nr; i++) {
		struct cache_key key = key_at(walk->sample, walk->chain[i] + 1);
		struct unwind_rule rule = rule_at(walk, walk->chain[i]);

		if (!key.object || !is_plain(rule) ||
		    !is_plain(rule_at(walk, walk->chain[i - 1])) ||
		    is_trampoline(walk, walk->chain[i]) ||
		    is_trampoline(walk, walk->chain[i - 1]) ||
		    !code_shape__is_fiber_entry(unwinder__shape(walk->unwinder, key, true)))
			continue;
		if (i + 1 < nr && status->steps[rule.source])
			status->steps[rule.source]--;
		walk->chain[i]++;
		status->stop = WALK_WHOLE;
		return i + 1;
	}
	return nr;
}

/* Returns the index of the return address that the current frame pointer leads to, or 0. */
static u32 find_in_fp_chain(const struct stack_walk *walk, u32 nr)
{
	const struct unwind_sample *sample = walk->sample;
	u8 fp = walk->arch->fp;

	for (u32 i = 1; i < MIN(nr + 1, sample->nr_fp_chain); i++)
		if (sample->fp_chain[i] == walk->regs.values[ARCH_PC])
			return i + 1;
	return registers__has(&walk->regs, fp) &&
	       walk->regs.values[fp] == unwind_sample__register(sample, fp);
}

/*
 * The copy lacks the other stack, but the kernel has followed its frame pointers. That is right for
 * as long as the code is of a runtime that keeps them.
 */
u32 stack_walk__cross_stacks(struct stack_walk *walk, u32 nr, u32 max, struct walk_status *status)
{
	const struct unwind_sample *sample = walk->sample;

	for (u32 i = find_in_fp_chain(walk, nr); i && i < sample->nr_fp_chain && nr < max; i++) {
		u64 address = (sample->fp_chain[i] & ~arch__host_signature_mask()) - 1;
		struct unwind_rule rule = rule_at(walk, address);

		if (rule.source != WALK_RUNTIME)
			break;
		if (walk->frames)
			walk->frames[nr] = (struct unwound_frame){ 0, NO_ID, FRAME_CALLER,
								   WALK_FRAME_POINTER };
		walk->chain[nr++] = address;
		status->steps[WALK_FRAME_POINTER]++;
		if (rule.kind == RULE_OUTERMOST)
			status->stop = WALK_WHOLE;
		if (!is_plain(rule))
			break;
	}
	return nr;
}

/* Returns the function that the call before @address leads to, or an empty range. */
static struct code_range callee_before(const struct object_tables *tables, u64 address)
{
	struct machine_code code = image__code(tables->image, address - 1);
	struct code_range call = { address - tables->arch->direct_call_size, address };
	u64 target;

	if (!tables->arch->next_direct_call(&code, &call, &target))
		return (struct code_range){};
	return tables->code_table->ops->find_row(tables->code_table, target).function;
}

/*
 * Returns the last byte of the only call from @caller to @callee, the caller's start if there are
 * several, or 0 if there is none.
 */
static u64 call_site(const struct object_tables *tables, struct code_range caller, u64 callee)
{
	struct machine_code code = image__code(tables->image, caller.start);
	struct code_range rest = caller;
	u64 site = 0, target;

	while (tables->arch->next_direct_call(&code, &rest, &target)) {
		if (target == callee && site)
			return caller.start;
		if (target == callee)
			site = rest.start + tables->arch->direct_call_size - 2;
	}
	return site;
}

/*
 * A function without a frame leaves its caller out of the frame pointers. That caller is whatever
 * the next frame has called or, after an indirect call, whatever wrote the closure that is being
 * run. Returns its address, 0 if none is missing, or UINT64_MAX if unknown.
 */
static u64 hidden_caller(struct unwinder *unwinder, const struct unwind_sample *sample,
			 const u64 *frame, bool is_leaf)
{
	struct cache_key key = key_at(sample, frame[0]), next = key_at(sample, frame[1]);
	const struct object_tables *tables =
		key.object ? unwinder__tables(unwinder, key.object) : NULL;
	struct code_range callee;
	struct code_row row;
	u64 address, outer, site;

	if (!tables || !tables->code_table || !tables->arch->next_direct_call ||
	    unwinder__rule(unwinder, key)->kind != RULE_NO_TABLE ||
	    !image__address_of(tables->image, key.offset, &address))
		return 0;
	row = tables->code_table->ops->find_row(tables->code_table, address);
	if (!row.hides_caller)
		return 0;
	outer = address + (frame[1] - frame[0]);
	callee = next.object == key.object ? callee_before(tables, outer + 1) :
					     (struct code_range){};
	if (callee.start == row.function.start)
		return 0;
	if (callee.start == callee.end && !is_leaf &&
	    key_at(sample, frame[-1]).object == key.object)
		callee = tables->code_table->ops->find_enclosing(tables->code_table,
								 address + (frame[-1] - frame[0]));
	site = call_site(tables, callee, row.function.start);
	return site ? frame[0] + (site - address) : UINT64_MAX;
}

u32 unwinder__add_hidden_callers(struct unwinder *unwinder, const struct unwind_sample *sample,
				 u64 *chain, struct unwound_frame *frames, u32 nr, u32 max,
				 struct walk_status *status)
{
	for (u32 i = 1; i < nr; i++) {
		u64 caller = hidden_caller(unwinder, sample, &chain[i - 1], i == 1);

		if (!caller)
			continue;
		if (caller == UINT64_MAX || nr == max) {
			status->stop = WALK_OTHER_STACK;
			return i;
		}
		memmove(chain + i + 1, chain + i, (nr - i) * sizeof(*chain));
		if (frames)
			memmove(frames + i + 1, frames + i, (nr - i) * sizeof(*frames));
		chain[i++] = caller;
		status->steps[WALK_RUNTIME]++;
		nr++;
	}
	return nr;
}

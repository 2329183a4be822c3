// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include "util/unwind/generated.h"

/* The kernel puts at most this many bytes between a handler and the code that it interrupts. */
#define MAX_SIGNAL_FRAME_SIZE (128 << 10)

#define INNER_FRAMES_SIZE 1024

#define BIT(n) (UINT64_C(1) << (n))

static inline u64 lookup_address(const struct stack_walk *walk)
{
	return walk->regs.values[ARCH_PC] - !walk->exact;
}

static inline bool find_mapping(struct stack_walk *walk, u64 address)
{
	const struct mapping *map = walk->other_map;

	if (likely(walk->map && contains(walk->map, address)))
		return true;
	if (!contains(map, address))
		map = address_space__find(walk->sample->space, address);
	if (!map)
		return false;
	walk->other_map = walk->map;
	walk->map = map;
	return true;
}

/* A recording does not say how many bits an address has, so try each size from the largest. */
static bool strip_signature(struct stack_walk *walk)
{
	for (const u64 *mask = walk->arch->signature_masks; *mask && !walk->exact; mask++) {
		walk->regs.values[ARCH_PC] &= ~*mask;
		if (find_mapping(walk, lookup_address(walk)))
			return true;
	}
	return false;
}

enum walk_stop stack_walk__why_unreadable(const struct stack_walk *walk, u64 address)
{
	if (walk->on_other_stack)
		return WALK_OTHER_STACK;
	if (address - walk->stack.address > MAX_FRAME_SIZE)
		return WALK_BAD_FRAME;
	return walk->stack.bytes.size < walk->stack_room ? WALK_UNTOUCHED_PAGE :
							   WALK_COPY_TOO_SMALL;
}

enum walk_stop stack_walk__step_by_rule(struct stack_walk *walk, const struct unwind_rule *rule)
{
	const struct arch *arch = walk->arch;
	struct registers *regs = &walk->regs;
	u8 base = rule->kind == RULE_FROM_SP ? arch->sp : arch->fp;
	u64 sp = sp_of(walk), cfa = regs->values[base] + rule->cfa_offset;
	u64 fp_slot = cfa + rule->fp_offset, caller_sp = cfa - arch->cfa_bias;
	u64 known = (regs->known & BIT(arch->fp)) | BIT(arch->sp) | BIT(ARCH_PC);

	if (unlikely(!(regs->known & BIT(base))))
		return WALK_LOST_REGISTER;
	if (unlikely(caller_sp < sp + (rule->ra_offset && !arch->cfa_bias)))
		return WALK_BAD_FRAME;
	if (likely(rule->ra_offset)) {
		if (!memory__read(&walk->stack, cfa + rule->ra_offset, &regs->values[ARCH_PC]))
			return stack_walk__why_unreadable(walk, cfa + rule->ra_offset);
	} else if (registers__has(regs, arch->ra)) {
		regs->values[ARCH_PC] = regs->values[arch->ra];
	} else {
		return WALK_LOST_REGISTER;
	}
	if (rule->fp_offset && (fp_slot >= sp || !walk->exact)) {
		known |= BIT(arch->fp);
		if (!memory__read(&walk->stack, fp_slot, &regs->values[arch->fp]))
			known &= ~BIT(arch->fp);
	}
	regs->values[arch->sp] = caller_sp;
	regs->known = known;
	walk->exact = walk->sp_unknown = false;
	return WALK_ON;
}

static void note_signal(struct stack_walk *walk, u64 handler_sp)
{
	walk->on_other_stack |= sp_of(walk) - handler_sp > MAX_SIGNAL_FRAME_SIZE;
	walk->exact = true;
}

/* The kernel points the frame pointer at a record that repeats the interrupted one. */
static bool confirms_signal_frame(const struct stack_walk *walk,
				  const struct registers *interrupted)
{
	u64 record = walk->regs.values[walk->arch->fp], fp, ra;

	return memory__read(&walk->stack, record, &fp) &&
	       memory__read(&walk->stack, record + STACK_WORD, &ra) &&
	       fp == interrupted->values[walk->arch->fp] &&
	       ra == interrupted->values[walk->arch->ra];
}

static enum walk_stop step_over_signal(struct stack_walk *walk, const struct unwind_rule *rule)
{
	const u16 *slots = walk->arch->signal_frames[rule->signal_frame].slots;
	struct registers interrupted = {};
	u64 sp = sp_of(walk), value;

	for (u8 reg = 0; reg < ARCH_NR_REGS; reg++) {
		if (!slots[reg])
			continue;
		if (!memory__read(&walk->stack, sp + slots[reg], &value))
			return stack_walk__why_unreadable(walk, sp + slots[reg]);
		registers__set(&interrupted, reg, value);
	}
	if (walk->sp_unknown && !confirms_signal_frame(walk, &interrupted))
		return WALK_NO_RULE;
	walk->sp_unknown = false;
	walk->regs = interrupted;
	note_signal(walk, sp);
	return WALK_ON;
}

static u64 sampled_vector_length(const struct unwind_sample *sample)
{
	u64 bit = BIT(sample->arch->vector_length);

	if (!sample->arch->vector_length || !(sample->regs_mask & bit))
		return 0;
	return sample->regs[__builtin_popcountll(sample->regs_mask & (bit - 1))];
}

static enum walk_stop why_unknown(const struct stack_walk *walk, enum cfi_value state, u64 address)
{
	return state == CFI_UNREADABLE ? stack_walk__why_unreadable(walk, address) :
	       state == CFI_BAD_RULE   ? WALK_BAD_RULE :
					 WALK_LOST_REGISTER;
}

static void recover_registers(const struct stack_walk *walk, const struct cfi_context *context,
			      const struct cfi_row *row, struct registers *caller)
{
	for (u8 reg = 0; reg < ARCH_PC; reg++) {
		struct cfi_rule rule = row->regs[reg];
		u64 value;

		if (rule.form == CFI_UNSET && !(walk->arch->callee_saved & BIT(reg)))
			continue;
		/* The call to the current frame overwrote the caller's link register. */
		if (reg == row->ra_reg && !row->signal)
			continue;
		/*
		 * Tables do not say when an epilogue has popped a register, but its slot is then
		 * below sp.
		 */
		if (walk->exact && rule.form == CFI_AT_CFA &&
		    context->cfa + rule.offset < sp_of(walk))
			rule.form = CFI_SAME;
		if (cfi__recover(context, rule, reg, &value) == CFI_KNOWN)
			registers__set(caller, reg, value);
	}
}

enum walk_stop stack_walk__step_by_row(struct stack_walk *walk, const struct cfi_row *row,
				       const struct cfi_sections *sections)
{
	const struct arch *arch = walk->arch;
	struct cfi_context context = { arch, &walk->regs, &walk->stack, sections,
				       sampled_vector_length(walk->sample) };
	struct cfi_rule sp_rule = row->regs[arch->sp];
	enum cfi_value state = cfi__find_cfa(&context, row->cfa);
	u64 sp = sp_of(walk), caller_sp = context.cfa - arch->cfa_bias, pc = 0;
	struct registers caller = {};

	if (state == CFI_NO_VECTOR_LENGTH)
		return stack_walk__step_without_row(walk);
	if (state != CFI_KNOWN)
		return why_unknown(walk, state, context.cfa);
	state = cfi__recover(&context, row->regs[ARCH_PC], row->ra_reg, &pc);
	if (state != CFI_KNOWN)
		return why_unknown(walk, state, pc);
	if (!cfi_rule__keeps_value(sp_rule) && (row->signal || !arch->cfa_bias))
		state = cfi__recover(&context, sp_rule, arch->sp, &caller_sp);
	if (state != CFI_KNOWN)
		return why_unknown(walk, state, caller_sp);
	if (!row->signal && (caller_sp < sp || (caller_sp == sp && !walk->exact)))
		return WALK_BAD_FRAME;
	recover_registers(walk, &context, row, &caller);
	registers__set(&caller, arch->sp, caller_sp);
	registers__set(&caller, ARCH_PC, pc);
	walk->regs = caller;
	walk->exact = false;
	if (row->signal)
		note_signal(walk, sp);
	return WALK_ON;
}

static enum walk_stop step_by_table(struct stack_walk *walk, const struct unwind_rule *rule,
				    enum table_order order, u64 address)
{
	const struct cached_row *cached;

	if (walk->sp_unknown && rule->kind == RULE_FULL)
		return stack_walk__step_without_row(walk);
	if (walk->sp_unknown && rule->kind == RULE_FROM_SP && !stack_walk__find_sp(walk, rule))
		return WALK_NO_RULE;
	if (rule->kind == RULE_FROM_FP && !registers__has(&walk->regs, walk->arch->fp))
		stack_walk__find_fp(walk);
	walk->sp_unknown = false;
	if (order == SFRAME_FIRST && rule->kind != RULE_FULL)
		return stack_walk__step_by_rule(walk, rule);
	cached = unwinder__row(walk->unwinder, key_of(walk->map, address), order);
	return stack_walk__step_by_row(walk, &cached->row, cached->sections);
}

static bool is_proven(struct stack_walk *walk)
{
	u64 pc = walk->regs.values[ARCH_PC];
	enum step_choice choice = walk->choice;

	walk->choice = CHOICE_STEP;
	return code_shape__proves(unwinder__shape(walk->unwinder, key_of(walk->map, pc), true),
				  choice) ||
	       unwinder__rule(walk->unwinder, key_of(walk->map, pc - 1))->kind == RULE_SIGNAL;
}

/* @frame points at the current frame's address in the chain. */
static enum walk_stop step(struct stack_walk *walk, const struct unwind_rule *rule,
			   enum table_order order, u64 *frame)
{
	walk->frame = frame;
	walk->next_source = rule->source;
	switch (rule->kind) {
	case RULE_OUTERMOST:
		return WALK_WHOLE;
	case RULE_STOP:
		return rule->stop;
	case RULE_NO_TABLE:
		return walk->map->object->kind == OBJECT_JIT ? stack_walk__step_in_generated(walk) :
							       stack_walk__step_without_table(walk);
	case RULE_SIGNAL:
		/* Nothing called the trampoline, so do not subtract one from its address. */
		*frame = walk->regs.values[ARCH_PC];
		return step_over_signal(walk, rule);
	default:
		return step_by_table(walk, rule, order, *frame);
	}
}

/* A caller outside every mapping is probably a wrong result, so it is left out. */
static inline enum walk_stop enter_caller(struct stack_walk *walk)
{
	if (unlikely(!find_mapping(walk, lookup_address(walk))) && !strip_signature(walk)) {
		if (walk->source == WALK_FRAME_POINTER || walk->choice != CHOICE_STEP)
			return WALK_NO_RULE;
		if (walk->regs.values[ARCH_PC])
			return WALK_NO_MAPPING;
		return stack_walk__is_at_top(walk) ? WALK_WHOLE : WALK_BAD_FRAME;
	}
	return unlikely(walk->choice != CHOICE_STEP) && !is_proven(walk) ? WALK_NO_RULE : WALK_ON;
}

static inline void describe_frame(struct stack_walk *walk, const u64 *frame, u64 sp)
{
	walk->frames[frame - walk->chain] =
		(struct unwound_frame){ sp, NO_ID, walk->exact ? FRAME_INTERRUPTED : FRAME_CALLER,
					walk->source };
}

static enum walk_stop describe_and_step(struct stack_walk *walk, const struct unwind_rule *rule,
					enum table_order order, u64 *frame)
{
	bool is_trampoline = rule->kind == RULE_SIGNAL;
	enum walk_stop stop;

	describe_frame(walk, frame, sp_of(walk));
	stop = step(walk, rule, order, frame);
	/* A table can mark any code as a trampoline. Only such a step leads to an exact pc. */
	if (is_trampoline || (stop == WALK_ON && walk->exact))
		walk->frames[frame - walk->chain].kind = FRAME_SIGNAL_TRAMPOLINE;
	return stop;
}

static inline u64 word_at(struct bytes stack, u64 offset)
{
	u64 word;

	memcpy(&word, stack.data + offset, sizeof(word));
	return word;
}

/*
 * This fast path takes nearly all steps. It does the work of stack_walk__step_by_rule() and
 * enter_caller() for frames whose return address is in the copy, and keeps the state in local
 * variables. It stops at any other frame and at any failure. Returns the end of what it wrote.
 */
static inline __attribute__((always_inline)) u64 *
take_usual_steps(struct stack_walk *walk, u64 *frame, const u64 *last, u16 *steps, bool describe)
{
	const struct bytes stack = walk->stack.bytes;
	const u64 base = walk->stack.address, last_word = stack.size - sizeof(u64);
	const u64 *first = frame;
	/* Positions on the stack are relative to the start of the copy. */
	u64 sp = sp_of(walk) - base, fp = walk->regs.values[walk->arch->fp];
	u64 address = lookup_address(walk);
	/* Only a frame that was interrupted can have popped its frame pointer. */
	u64 lowest = walk->exact ? sp : 0;

	if (stack.size < sizeof(u64) || walk->stack.swap || walk->arch->cfa_bias ||
	    walk->sp_unknown || !registers__has(&walk->regs, walk->arch->fp) || sp > last_word)
		return frame;
	while (frame < last) {
		const struct unwind_rule *rule;
		u64 cfa, ra_slot, fp_slot, caller;

		rule = unwinder__rule(walk->unwinder, key_of(walk->map, address));
		cfa = (rule->kind == RULE_FROM_SP ? sp : fp - base) + rule->cfa_offset;
		ra_slot = cfa + rule->ra_offset;
		fp_slot = cfa + rule->fp_offset;
		if ((rule->kind != RULE_FROM_SP && rule->kind != RULE_FROM_FP) ||
		    !rule->ra_offset || cfa <= sp || MAX(MAX(cfa, ra_slot), fp_slot) > last_word)
			break;
		caller = word_at(stack, ra_slot) - 1;
		if (!find_mapping(walk, caller))
			break;
		fp = rule->fp_offset && fp_slot >= lowest ? word_at(stack, fp_slot) : fp;
		lowest = 0;
		walk->history->places[walk->history->nr++ % HISTORY_LENGTH] = base + ra_slot;
		if (describe) {
			describe_frame(walk, frame, base + sp);
			walk->exact = false;
		}
		sp = cfa;
		steps[walk->source = rule->source]++;
		*frame++ = address;
		address = caller;
	}
	if (frame == first)
		return frame;
	walk->regs.known = 0;
	registers__set(&walk->regs, walk->arch->sp, base + sp);
	registers__set(&walk->regs, walk->arch->fp, fp);
	registers__set(&walk->regs, ARCH_PC, address + 1);
	walk->exact = false;
	return frame;
}

/* With DWARF_FIRST, the walk follows every register. */
static u32 run(struct stack_walk *walk, enum table_order order, u32 first, u32 max,
	       struct walk_status *status)
{
	for (u64 *frame = walk->chain + first, *last = walk->chain + max - 1;; frame++) {
		const struct unwind_rule *rule;
		struct cache_key key;
		enum walk_stop stop;

		if (order == SFRAME_FIRST && !walk->frames)
			frame = take_usual_steps(walk, frame, last, status->steps, false);
		else if (order == SFRAME_FIRST)
			frame = take_usual_steps(walk, frame, last, status->steps, true);
		key = key_of(walk->map, *frame = lookup_address(walk));
		rule = order == SFRAME_FIRST ? unwinder__rule(walk->unwinder, key) :
					       &unwinder__row(walk->unwinder, key, order)->rule;
		stop = walk->frames ? describe_and_step(walk, rule, order, frame) :
				      step(walk, rule, order, frame);
		walk->source = walk->next_source;
		stop = stop ?: enter_caller(walk);
		if (stop != WALK_ON || frame == last) {
			status->stop = stop ?: WALK_TOO_DEEP;
			return frame - walk->chain + 1;
		}
		status->steps[walk->source]++;
	}
}

static u32 run_to_end(struct stack_walk *walk, enum table_order order, u32 first, u32 max,
		      struct walk_status *status)
{
	u32 nr = run(walk, order, first, max, status);

	if (likely(status->stop == WALK_WHOLE))
		return nr;
	return walk->choice == CHOICE_SWITCH ? stack_walk__cross_stacks(walk, nr, max, status) :
					       stack_walk__end_at_fiber_entry(walk, nr, status);
}

static struct slot_history *history_of(struct unwinder *unwinder, u64 sp)
{
	return &unwinder->histories[(sp >> 20) % NR_HISTORIES];
}

u64 unwind_sample__register(const struct unwind_sample *sample, u8 reg)
{
	const u64 *value = sample->regs;

	for (u64 mask = sample->regs_mask; mask; mask &= mask - 1, value++)
		if (arch__from_perf(sample->arch, __builtin_ctzll(mask)) == reg)
			return *value;
	return 0;
}

/* Each frame's position depends on the previous frame, so the CPU cannot load it in advance. */
void unwinder__prefetch(struct unwinder *unwinder, const struct unwind_sample *sample)
{
	u64 sp = sample->arch && sample->regs ? unwind_sample__register(sample, sample->arch->sp) :
						0;
	const struct slot_history *history = history_of(unwinder, sp);
	u32 done = 0;

	for (; done < MIN(INNER_FRAMES_SIZE, sample->stack.size); done += CACHE_LINE)
		prefetch(sample->stack.data + done);
	for (u32 i = 0; i < MIN(history->nr, HISTORY_LENGTH); i++) {
		u32 offset = history->places[i] - sp;

		if (offset >= done && offset < sample->stack.size)
			prefetch(sample->stack.data + offset);
	}
}

static void start(struct stack_walk *walk, struct unwinder *unwinder,
		  const struct unwind_sample *sample)
{
	const u64 *value = sample->regs;

	/* Set the fields one by one, because clearing the registers costs as much as two steps. */
	walk->unwinder = unwinder;
	walk->sample = sample;
	walk->arch = sample->arch;
	walk->map = walk->other_map = NULL;
	walk->source = NR_WALK_SOURCES;
	walk->exact = true;
	walk->choice = CHOICE_STEP;
	walk->stack_room = sample->stack_room;
	walk->has_switched = walk->sp_unknown = walk->on_other_stack = false;
	walk->regs.known = walk->regs.values[walk->arch->sp] = walk->regs.values[walk->arch->fp] =
		0;
	for (u64 mask = sample->regs_mask; mask; mask &= mask - 1, value++) {
		u8 reg = arch__from_perf(sample->arch, __builtin_ctzll(mask));

		if (reg != ARCH_NO_REG)
			registers__set(&walk->regs, reg, *value);
	}
	walk->stack = (struct memory){ sample->stack, sp_of(walk), sample->swap };
	if (unlikely(sample->leaf_sp))
		registers__set(&walk->regs, walk->arch->sp, sample->leaf_sp);
	walk->history = history_of(unwinder, sp_of(walk));
	walk->history->nr = 0;
}

/* During exec the old program's registers outlast its stack, and then its mappings. */
static bool has_lost_its_program(struct stack_walk *walk)
{
	return !walk->stack.bytes.size && !find_mapping(walk, lookup_address(walk));
}

static enum walk_stop enter_leaf(struct stack_walk *walk)
{
	u64 pc = lookup_address(walk);

	if (walk->sample->regs_abi != PERF_SAMPLE_REGS_ABI_64)
		return WALK_32_BIT;
	if (!registers__has(&walk->regs, walk->arch->sp))
		return WALK_LOST_REGISTER;
	if (has_lost_its_program(walk))
		return WALK_NO_USER_STATE;
	if (!find_mapping(walk, pc))
		return WALK_NO_MAPPING;
	if (unlikely(stack_walk__is_new_thread(walk)))
		return WALK_WHOLE;
	if (!walk->stack.bytes.size &&
	    unwinder__may_be_in_exec(walk->unwinder, key_of(walk->map, pc)))
		return WALK_NO_USER_STATE;
	return WALK_ON;
}

/*
 * A second walk may help: assemblers have written wrong SFrame rows, and the fast walk drops most
 * registers.
 */
static bool may_do_better(const struct stack_walk *walk, const struct walk_status *status)
{
	return status->stop != WALK_WHOLE &&
	       (status->stop == WALK_LOST_REGISTER || status->steps[WALK_SFRAME] ||
		walk->source == WALK_SFRAME);
}

static u32 walk_copy(struct stack_walk *walk, u32 max, struct walk_status *status)
{
	u32 nr;

	*status = (struct walk_status){};
	walk->chain[0] = lookup_address(walk);
	if (walk->frames)
		describe_frame(walk, walk->chain, sp_of(walk));
	status->stop = enter_leaf(walk);
	if (status->stop != WALK_ON)
		return 1;
	nr = run_to_end(walk, SFRAME_FIRST, 0, max, status);
	if (likely(!may_do_better(walk, status)))
		return nr;
	start(walk, walk->unwinder, walk->sample);
	if (enter_leaf(walk) != WALK_ON)
		return nr;
	*status = (struct walk_status){};
	return run_to_end(walk, DWARF_FIRST, 0, max, status);
}

static u32 resume(struct stack_walk *walk, u32 max, struct walk_status *status)
{
	const struct partial_walk *partial = walk->sample->partial;

	start(walk, walk->unwinder, walk->sample);
	walk->regs.known = 0;
	if (partial->exact && walk->arch->has_link_register)
		registers__set(&walk->regs, walk->arch->ra, partial->link);
	registers__set(&walk->regs, ARCH_PC, partial->pc);
	registers__set(&walk->regs, walk->arch->sp, partial->sp);
	registers__set(&walk->regs, walk->arch->fp, partial->fp);
	walk->stack = (struct memory){ partial->stack, partial->sp };
	walk->stack_room = partial->stack_room;
	walk->exact = partial->exact;
	walk->sp_unknown = partial->sp_unknown;
	walk->choice = partial->choice;
	walk->source = partial->last_source;
	walk->has_switched = true;
	walk->frame = walk->chain + partial->nr - 1;
	memcpy(walk->chain, partial->chain, partial->nr * sizeof(u64));
	memcpy(status->steps, partial->steps, sizeof(status->steps));
	for (u32 i = 0; walk->frames && i < partial->nr; i++)
		walk->frames[i] = (struct unwound_frame){ .name = NO_ID };
	status->stop = enter_caller(walk);
	if (status->stop == WALK_ON)
		return run_to_end(walk, SFRAME_FIRST, partial->nr, max, status);
	status->steps[partial->last_source]--;
	return stack_walk__end_at_fiber_entry(walk, partial->nr, status);
}

/* Only the copy has all the registers, so it may get further than the BPF program's frames lead. */
static u32 walk_both_ways(struct stack_walk *walk, u32 max, struct walk_status *status)
{
	u32 resumed = resume(walk, max, status), copied;

	if (status->stop == WALK_WHOLE)
		return resumed;
	start(walk, walk->unwinder, walk->sample);
	copied = walk_copy(walk, max, status);
	return status->stop == WALK_WHOLE || copied > resumed ? copied : resume(walk, max, status);
}

u32 unwinder__walk_frames(struct unwinder *unwinder, const struct unwind_sample *sample, u64 *chain,
			  struct unwound_frame *frames, u32 max, struct walk_status *status)
{
	struct stack_walk walk;
	u32 nr;

	*status = (struct walk_status){ .stop = WALK_NO_USER_STATE };
	if (sample->regs_abi == PERF_SAMPLE_REGS_ABI_NONE)
		return 0;
	if (!sample->arch) {
		status->stop = sample->regs_abi == PERF_SAMPLE_REGS_ABI_32 ? WALK_32_BIT :
									     WALK_UNSUPPORTED_CPU;
		return 0;
	}
	if (unlikely(unwinder->arch != sample->arch))
		unwinder__use_arch(unwinder, sample->arch);
	start(&walk, unwinder, sample);
	status->stop = max ? WALK_LOST_REGISTER : WALK_TOO_DEEP;
	if (!max || !registers__has(&walk.regs, ARCH_PC))
		return 0;
	if (sample->in_kernel && has_lost_its_program(&walk)) {
		status->stop = WALK_NO_USER_STATE;
		return 0;
	}
	walk.chain = chain;
	walk.frames = frames;
	if (unlikely(sample->partial) && sample->partial->nr < max &&
	    enter_leaf(&walk) != WALK_WHOLE)
		nr = walk_both_ways(&walk, max, status);
	else
		nr = walk_copy(&walk, max, status);
	return unlikely(walk.has_switched) ? unwinder__add_hidden_callers(unwinder, sample, chain,
									  frames, nr, max, status) :
					     nr;
}

u32 unwinder__walk(struct unwinder *unwinder, const struct unwind_sample *sample, u64 *chain,
		   u32 max, struct walk_status *status)
{
	return unwinder__walk_frames(unwinder, sample, chain, NULL, max, status);
}

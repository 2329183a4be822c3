/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Does the walk of util/unwind, step for step, over the live stack. A walk that does not get to
 * the end is finished in user space, which knows more rules and names the cause.
 */
#ifndef PERFSF_BPF_KERNEL_WALK_H
#define PERFSF_BPF_KERNEL_WALK_H

#include "util/bpf/kernel/rules.h"

#define RULE_CACHE_BITS 14
#define KNOWN_AREAS 16
/* This is the kernel's default for its own chains. */
#define MAX_FP_CHAIN 127
/* This is the smallest size of a page. */
#define WINDOW_SIZE 4096
/* An offset in a report is masked with this, and a page may be written from there. */
#define REPORT_MASK 0xffff

struct known_area {
	__u64 start;
	__u64 size;
	__u64 offset;
	/* For anonymous memory, the table has no root. */
	struct table table;
};

struct kernel_walk {
	/* The link register is known only if the pc is exact. */
	__u64 pc, link;
	struct frame_state state;
	/* As in struct stack_walk. */
	__u8 choice, source;
	/* As in struct process_facts. */
	bool has_own_rules;
	/* The current area, and others that were found since the mappings last changed. */
	struct known_area area;
	struct mappings_version version;
	__u32 nr_areas;
	struct known_area areas[KNOWN_AREAS];
	/* These are not local variables, because all the functions share 512 bytes of stack. */
	struct area found, neighbour;
	struct user_registers saved;
	struct code_shape code;
	struct frame_shape chosen;
	/*
	 * The window is a copy of the stack up to the end of a page, since the next page may be
	 * absent. A word may start in its first @window_size bytes.
	 */
	__u64 window_start, window_size;
	__u8 window[WINDOW_SIZE + STACK_WORD];
	struct report_header fp_header;
	__u64 fp_chain[MAX_FP_CHAIN];
	struct report_header sps_header;
	__u32 sps[BPF_MAX_FRAMES];
	struct walk_report result;
	union {
		__u64 frames[BPF_MAX_FRAMES];
		__u8 data[REPORT_MASK + 1 + WINDOW_SIZE];
	};
	struct {
		__u64 key;
		union row_value rule;
	} rules[1 << RULE_CACHE_BITS];
};

/*
 * This map has a walk for each CPU, because the values of a per-CPU map are too small for one.
 * Those for wake-ups follow. The recorder sets its size.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct kernel_walk));
} walks SEC(".maps");

/* Nonzero if the window now starts with the word at @address. */
__noinline int move_window(struct kernel_walk *walk, __u64 address)
{
	__u64 size = ((-address - STACK_WORD) & (WINDOW_SIZE - 1)) + STACK_WORD;

	if (!walk)
		return false;
	walk->window_start = address;
	walk->window_size = size - STACK_WORD + 1;
	return !bpf_probe_read_user(walk->window, size, (void *)address);
}

static __always_inline bool read_stack(struct kernel_walk *walk, __u64 address, __u64 *value)
{
	if (address - walk->window_start >= walk->window_size && !move_window(walk, address))
		return false;
	*value = *(__u64 *)&walk->window[(address - walk->window_start) & (WINDOW_SIZE - 1)];
	return true;
}

static __always_inline void forget_areas(struct kernel_walk *walk)
{
	walk->nr_areas = 0;
	walk->area.size = 0;
}

static __always_inline void check_areas(struct kernel_walk *walk)
{
	struct mappings_version now = mappings_version();

	if (!now.space || now.space != walk->version.space || now.changes != walk->version.changes)
		forget_areas(walk);
	walk->version = now;
}

/* Makes the area around @address the walk's current one. Nonzero if its rules are known. */
__noinline int enter_area(struct kernel_walk *walk, __u64 address)
{
	const struct table *table = NULL;
	struct area *area;

	if (!walk)
		return false;
	area = &walk->found;
	for (__u32 i = 0; i < KNOWN_AREAS && i < walk->nr_areas; i++)
		if (address - walk->areas[i].start < walk->areas[i].size) {
			walk->area = walk->areas[i];
			return true;
		}
	if (!find_area(area, address) || !area->executable)
		return false;
	if (area->anonymous && may_be_moved_text(area, &walk->neighbour))
		return false;
	if (!area->anonymous) {
		/* Linux 6.1 takes a key only from the stack. */
		struct file_key file = area->file;

		table = bpf_map_lookup_elem(&files, &file);
		if (!table)
			ask(area, (union shape_key){ .bits = 0 });
		if (!table || !table->levels)
			return false;
	}
	walk->area = (struct known_area){ area->start, area->end - area->start, area->offset };
	if (table)
		walk->area.table = *table;
	walk->areas[walk->nr_areas++ % KNOWN_AREAS] = walk->area;
	return true;
}

static __always_inline bool returns_to_trampoline(struct kernel_walk *walk)
{
	__u64 code = 0, wanted = 0;

	if (HAS_LINK_REGISTER || walk->state.exact)
		return false;
	bpf_probe_read_user(&code, TRAMPOLINE_END_SIZE, (void *)walk->pc);
	__builtin_memcpy(&wanted, TRAMPOLINE_END, TRAMPOLINE_END_SIZE);
	return code == wanted;
}

__noinline __u64 rule_for_generated_code(struct kernel_walk *walk)
{
	union row_value rule = { .kind = STEP_NO_TABLE, .source = BPF_WALK_FRAME_POINTER };

	if (!walk)
		return 0;
	if (returns_to_trampoline(walk))
		return (union row_value){ .cfa_slot = 2,
					  .ra_slot = -1,
					  .kind = STEP_FROM_SP,
					  .source = BPF_WALK_FRAME_POINTER }
			.child;
	return walk->has_own_rules ? 0 : rule.child;
}

static __always_inline union row_value find_rule(struct kernel_walk *walk, __u64 address)
{
	__u64 offset, key, slot;

	if (address - walk->area.start >= walk->area.size && !enter_area(walk, address))
		return (union row_value){ .child = 0 };
	if (!walk->area.table.root)
		return (union row_value){ .child = rule_for_generated_code(walk) };
	offset = address - walk->area.start + walk->area.offset;
	if (offset >= NO_ROW)
		return (union row_value){ .child = 0 };
	key = (__u64)walk->area.table.root << 32 | offset;
	slot = key * 0x9e3779b97f4a7c15 >> (64 - RULE_CACHE_BITS);
	if (walk->rules[slot].key != key) {
		walk->rules[slot].rule.child =
			search_table(walk->area.table.root, walk->area.table.levels, offset);
		walk->rules[slot].key = key;
	}
	return walk->rules[slot].rule;
}

/* Sets walk->code for the pc, which must be in the current area. Nonzero if it is known. */
__noinline int find_shape(struct kernel_walk *walk)
{
	union shape_key key;

	if (!walk)
		return false;
	if (!walk->area.table.root) {
		walk->code = (struct code_shape){ .may_follow_call = true };
		return true;
	}
	key.offset = walk->pc - walk->area.start + walk->area.offset;
	key.root = walk->area.table.root;
	key.after_call = !walk->state.exact;
	if (search_shapes(key, &walk->code))
		return true;
	if (find_area(&walk->found, walk->area.start))
		ask(&walk->found, key);
	return false;
}

static __always_inline bool step_by_shape(struct kernel_walk *walk, struct frame_shape shape)
{
	struct frame_state *state = &walk->state;
	__u64 cfa = (shape.from_fp ? state->fp : state->sp) + shape.cfa_offset;
	__u64 fp_slot = cfa + shape.fp_offset;
	bool in_link = HAS_LINK_REGISTER && !shape.ra_offset;

	if ((cfa < state->sp + !in_link && walk->choice != CHOICE_SWITCH) ||
	    (in_link && !state->exact) ||
	    (shape.fp_offset && (fp_slot >= state->sp || !state->exact || shape.from_fp) &&
	     !read_stack(walk, fp_slot, &state->fp)))
		return false;
	state->sp = cfa;
	state->sp_unknown = shape.sp_unknown;
	walk->pc = walk->link;
	if (!in_link && !read_stack(walk, cfa + shape.ra_offset, &walk->pc))
		return false;
	walk->pc &= ~machine.signature_mask;
	return true;
}

/* The kernel points the frame pointer at a record that repeats the interrupted one. */
static __always_inline bool confirms_signal_frame(struct kernel_walk *walk, __u64 record)
{
	__u64 fp, link;

	return read_stack(walk, record, &fp) && read_stack(walk, record + STACK_WORD, &link) &&
	       fp == walk->state.fp && link == walk->link;
}

/* The kernel saves the link register after the frame pointer. */
static __always_inline bool step_over_signal(struct kernel_walk *walk, struct frame_shape slots)
{
	struct frame_state *state = &walk->state;
	__u64 frame = state->sp, record = state->fp;

	if (!read_stack(walk, frame + slots.fp_offset, &state->fp) ||
	    (HAS_LINK_REGISTER &&
	     !read_stack(walk, frame + slots.fp_offset + STACK_WORD, &walk->link)) ||
	    (state->sp_unknown && !confirms_signal_frame(walk, record)))
		return false;
	state->sp_unknown = false;
	return read_stack(walk, frame + slots.cfa_offset, &state->sp) &&
	       read_stack(walk, frame + slots.ra_offset, &walk->pc);
}

static __always_inline bool end_walk(struct kernel_walk *walk, __u32 stop)
{
	walk->result.stop = stop;
	return false;
}

__noinline int has_unlinked_record(struct kernel_walk *walk)
{
	__u64 word;

	if (!walk)
		return false;
	for (__u32 i = 0; i < MAX_PROLOGUE_PUSHES; i++) {
		__u64 at = walk->state.sp + i * STACK_WORD;

		if (at < walk->state.fp && (!read_stack(walk, at, &word) || word == walk->state.fp))
			return true;
	}
	return false;
}

/* A sign leaves the walk to user space, so this need not be as strict as it is there. */
static __always_inline bool has_other_caller(struct kernel_walk *walk)
{
	__u64 word;

	if (HAS_LINK_REGISTER)
		return !read_stack(walk, walk->state.fp + STACK_WORD, &word) || word != walk->link;
	return !read_stack(walk, walk->state.sp, &word) ||
	       (find_area(&walk->found, word - 1) && walk->found.executable) ||
	       (!walk->code.has_code && has_unlinked_record(walk));
}

/* Sets walk->chosen, and returns an enum step_choice. */
__noinline int choose_step(struct kernel_walk *walk)
{
	if (!walk || !find_shape(walk))
		return CHOICE_DOUBT;
	walk->state.from_table = walk->source != BPF_WALK_FRAME_POINTER;
	if (code_shape__needs_sign(&walk->code, &walk->state))
		walk->state.has_other_caller = has_other_caller(walk);
	return code_shape__choose_step(&walk->code, &walk->state, &walk->chosen);
}

static __always_inline bool step_without_table(struct kernel_walk *walk)
{
	enum step_choice choice = choose_step(walk);
	__u64 last = walk->result.nr_frames - 1;

	if (choice == CHOICE_FIBER_ENTRY && last < BPF_MAX_FRAMES)
		walk->frames[last] = walk->pc;
	if (choice == CHOICE_OUTERMOST || choice == CHOICE_FIBER_ENTRY)
		return end_walk(walk, BPF_WALK_WHOLE);
	walk->choice = choice;
	return step_choice__is_step(choice) && step_by_shape(walk, walk->chosen);
}

__noinline int step_rarely(struct kernel_walk *walk, __u64 bits)
{
	union row_value rule = { .child = bits };

	if (!walk)
		return false;
	if (rule.kind == STEP_SIGNAL)
		return step_over_signal(walk, row_value__shape(rule));
	if (rule.kind == STEP_NO_TABLE)
		return step_without_table(walk);
	return end_walk(walk, BPF_WALK_WHOLE);
}

/* Nonzero if the stack pointer has its true value again. */
__noinline int find_sp(struct kernel_walk *walk, __u64 bits)
{
	if (!walk || !find_shape(walk))
		return false;
	walk->chosen = row_value__shape((union row_value){ .child = bits });
	walk->state.sp = code_shape__find_sp(&walk->code, &walk->chosen, &walk->state);
	return walk->state.sp != 0;
}

static __always_inline bool step(struct kernel_walk *walk, union row_value rule)
{
	if (rule.kind != STEP_FROM_SP && rule.kind != STEP_FROM_FP)
		return step_rarely(walk, rule.child);
	if (HAS_LINK_REGISTER && walk->state.sp_unknown && rule.kind == STEP_FROM_SP &&
	    !find_sp(walk, rule.child))
		return false;
	return step_by_shape(walk, row_value__shape(rule));
}

static __always_inline bool is_proven(struct kernel_walk *walk)
{
	return find_shape(walk) && code_shape__proves(&walk->code, walk->choice);
}

/* Adds a frame and moves to its caller. False ends the walk. */
static __always_inline bool next_frame(struct kernel_walk *walk)
{
	__u64 lookup = walk->pc - !walk->state.exact;
	union row_value rule = find_rule(walk, lookup);
	__u64 depth = walk->result.nr_frames, source;

	walk->result.last =
		(struct walk_position){ walk->pc,	   walk->state.sp,	   walk->state.fp,
					walk->state.exact, walk->state.sp_unknown, walk->choice,
					walk->source };
	if (rule.kind == STEP_IN_USER_SPACE || depth >= BPF_MAX_FRAMES)
		return false;
	if (walk->choice != CHOICE_STEP && rule.kind != STEP_SIGNAL && !is_proven(walk))
		return false;
	walk->choice = CHOICE_STEP;
	walk->sps[depth] = walk->state.sp;
	walk->frames[depth] = rule.kind == STEP_SIGNAL ? walk->pc : lookup;
	walk->result.nr_frames++;
	if (!step(walk, rule)) {
		walk->result.nr_frames -= !walk->result.stop;
		return false;
	}
	if (walk->result.nr_frames == BPF_MAX_FRAMES)
		return end_walk(walk, BPF_WALK_TOO_DEEP);
	walk->state.exact = rule.kind == STEP_SIGNAL;
	walk->source = rule.source;
	source = walk->source;
	barrier_var(source);
	if (source < BPF_WALK_SOURCES)
		walk->result.steps[source]++;
	return true;
}

static long loop_body(__u32 index, struct kernel_walk **walk)
{
	return !next_frame(*walk);
}

/*
 * An NMI can arrive while the kernel is still saving the user's registers, or is restoring them.
 * Its stack pointer is then among them.
 */
static __always_inline bool read_saved_registers(struct user_registers *saved, __u64 kernel_sp)
{
	__u64 place = bpf_task_pt_regs(bpf_get_current_task_btf());

	return (kernel_sp <= place || kernel_sp > place + sizeof(*saved)) &&
	       !bpf_probe_read_kernel(saved, sizeof(*saved), (void *)place);
}

/* Walks from the registers in walk->saved. False if they are not those of 64-bit user code. */
static __always_inline bool run_walk(struct kernel_walk *walk, const struct process_facts *facts)
{
	struct user_registers *saved = &walk->saved;
	struct kernel_walk *argument = walk;

	if (!is_64_bit_user_mode(saved->mode))
		return false;
	walk->pc = saved->pc;
	walk->link = link_register(saved);
	walk->state = (struct frame_state){ .sp = saved->sp,
					    .fp = saved->fp,
					    .has_fp = true,
					    .exact = true,
					    .has_link_register = HAS_LINK_REGISTER };
	walk->choice = CHOICE_STEP;
	walk->window_size = 0;
	check_areas(walk);
	walk->result = (struct walk_report){ .first_sp = walk->state.sp };
	walk->has_own_rules = facts && facts->has_own_rules;
	bpf_loop(BPF_MAX_FRAMES, loop_body, &argument, 0);
	/* A remembered area may refer to a table that has been unloaded. */
	if (!walk->result.stop)
		forget_areas(walk);
	return true;
}

#endif

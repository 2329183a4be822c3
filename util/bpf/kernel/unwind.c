// SPDX-License-Identifier: GPL-2.0-only
/*
 * Does the walk of util/unwind, step for step, over the live stack. Only a walk that gets to the
 * end is kept. Any other is done again in user space, which knows more rules and names the cause.
 */
#include "util/bpf/kernel/rules.h"

#define RULE_CACHE_BITS 12
#define KNOWN_AREAS 16
#define PAGE_SIZE (1 << PAGE_SHIFT)
#define MAX_FRAME_SIZE (1 << 28)
#define MAX_PROLOGUE_PUSHES 8
#define WORD sizeof(__u64)
#define FRAME_RECORD_SIZE (2 * WORD)

enum {
	DROP_KERNEL_SAMPLE,
	KEEP_KERNEL_SAMPLE
};

struct known_area {
	__u64 start;
	__u64 size;
	__u64 offset;
	/* For anonymous memory, the table has no root. */
	struct table table;
};

struct kernel_walk {
	__u64 pc, sp, fp;
	/* @pc is an instruction that was about to run, and not a return address. */
	bool exact;
	/* The last rule was guessed from code, so @pc must be checked to be a return address. */
	bool unproven;
	/* The current area, and others that were found since the mappings last changed. */
	struct known_area area;
	struct mappings_version version;
	__u32 nr_areas;
	struct known_area areas[KNOWN_AREAS];
	/* This is not a local variable, because all the functions share 512 bytes of stack. */
	struct area found;
	struct user_registers saved;
	/*
	 * The window is a copy of the stack up to the end of a page, since the next page may be
	 * absent. A word may start in its first @window_size bytes.
	 */
	__u64 window_start, window_size;
	__u8 window[PAGE_SIZE + WORD];
	struct finished_walk result;
	__u64 frames[BPF_MAX_FRAMES];
	struct {
		__u64 key;
		union row_value rule;
	} rules[1 << RULE_CACHE_BITS];
};

/*
 * This map has a walk for each CPU, because the values of a per-CPU map are too small for one. The
 * recorder sets the size of both maps.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct kernel_walk));
} walks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} outputs SEC(".maps");

/* Nonzero if the window now starts with the word at @address. */
__noinline int move_window(struct kernel_walk *walk, __u64 address)
{
	__u64 size = ((-address - WORD) & (PAGE_SIZE - 1)) + WORD;

	if (!walk)
		return false;
	walk->window_start = address;
	walk->window_size = size - WORD + 1;
	return !bpf_probe_read_user(walk->window, size, (void *)address);
}

static __always_inline bool read_stack(struct kernel_walk *walk, __u64 address, __u64 *value)
{
	if (address - walk->window_start >= walk->window_size && !move_window(walk, address))
		return false;
	*value = *(__u64 *)&walk->window[(address - walk->window_start) & (PAGE_SIZE - 1)];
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

static __always_inline union row_value find_rule(struct kernel_walk *walk, __u64 address)
{
	__u64 offset, key, slot;

	if (address - walk->area.start >= walk->area.size && !enter_area(walk, address))
		return (union row_value){ .child = 0 };
	if (!walk->area.table.root)
		return (union row_value){ .kind = STEP_NO_TABLE, .source = BPF_WALK_FRAME_POINTER };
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

/* Finds the shape of the code at the pc, which must be in the current area. */
__noinline __u64 find_shape(struct kernel_walk *walk)
{
	union code_shape shape = { .bits = 0 };
	union shape_key key;

	if (!walk)
		return 0;
	if (!walk->area.table.root) {
		shape.known = shape.may_follow_call = true;
		return shape.bits;
	}
	key.offset = walk->pc - walk->area.start + walk->area.offset;
	key.root = walk->area.table.root;
	key.after_call = !walk->exact;
	shape = search_shapes(key);
	if (!shape.bits && find_area(&walk->found, walk->area.start))
		ask(&walk->found, key);
	return shape.bits;
}

static __always_inline bool step_by_table(struct kernel_walk *walk, union row_value rule)
{
	__u64 cfa = (rule.kind == STEP_FROM_SP ? walk->sp : walk->fp) + rule.cfa_offset;
	__u64 fp_slot = cfa + rule.fp_offset;

	if (cfa <= walk->sp ||
	    (rule.fp_offset && fp_slot >= walk->sp && !read_stack(walk, fp_slot, &walk->fp)))
		return false;
	walk->sp = cfa;
	return read_stack(walk, cfa + rule.ra_slot * WORD, &walk->pc);
}

static __always_inline bool step_over_signal(struct kernel_walk *walk, union row_value rule)
{
	__u64 frame = walk->sp;

	return read_stack(walk, frame + rule.fp_offset, &walk->fp) &&
	       read_stack(walk, frame + rule.cfa_offset, &walk->sp) &&
	       read_stack(walk, frame + rule.ra_slot * WORD, &walk->pc);
}

static __always_inline bool end_walk(struct kernel_walk *walk, __u32 stop)
{
	walk->result.stop = stop;
	return false;
}

static __always_inline bool follow_frame_pointer(struct kernel_walk *walk, union code_shape code)
{
	__u64 record = walk->fp;

	if (!record && code.is_go && !walk->exact && !code.may_follow_call)
		return end_walk(walk, BPF_WALK_WHOLE);
	if (record % WORD || record - walk->sp > MAX_FRAME_SIZE)
		return false;
	walk->sp = record + FRAME_RECORD_SIZE;
	return read_stack(walk, record, &walk->fp) && read_stack(walk, record + WORD, &walk->pc);
}

__noinline int has_unlinked_record(struct kernel_walk *walk)
{
	__u64 word;

	if (!walk)
		return false;
	for (__u32 i = 0; i < MAX_PROLOGUE_PUSHES && walk->sp + i * WORD < walk->fp; i++)
		if (!read_stack(walk, walk->sp + i * WORD, &word) || word == walk->fp)
			return true;
	return false;
}

/* If the word on top of the stack points into code, the walk is left to user space. */
static __always_inline bool doubts_frame_pointer(struct kernel_walk *walk, union code_shape code)
{
	__u64 top;

	if (code.has_shape)
		return walk->fp && !code.from_fp &&
		       walk->sp + code.cfa_offset != walk->fp + FRAME_RECORD_SIZE;
	if (!walk->exact)
		return false;
	return !read_stack(walk, walk->sp, &top) ||
	       (find_area(&walk->found, top - 1) && walk->found.executable) ||
	       (!code.has_code && has_unlinked_record(walk));
}

static __always_inline bool step_without_table(struct kernel_walk *walk)
{
	union code_shape code = { .bits = find_shape(walk) };

	if (!code.known)
		return false;
	if (code.has_shape && !code.tentative) {
		walk->unproven = !code.is_go;
		return step_by_table(
			walk, (union row_value){ .kind = code.from_fp ? STEP_FROM_FP : STEP_FROM_SP,
						 .cfa_offset = code.cfa_offset,
						 .fp_offset = code.fp_offset,
						 .ra_slot = -1 });
	}
	return !doubts_frame_pointer(walk, code) && follow_frame_pointer(walk, code);
}

__noinline int step_rarely(struct kernel_walk *walk, __u64 bits)
{
	union row_value rule = { .child = bits };

	if (!walk)
		return false;
	if (rule.kind == STEP_SIGNAL)
		return step_over_signal(walk, rule);
	if (rule.kind == STEP_NO_TABLE)
		return step_without_table(walk);
	return end_walk(walk, BPF_WALK_WHOLE);
}

static __always_inline bool step(struct kernel_walk *walk, union row_value rule)
{
	if (rule.kind == STEP_FROM_SP || rule.kind == STEP_FROM_FP)
		return step_by_table(walk, rule);
	return step_rarely(walk, rule.child);
}

static __always_inline bool may_follow_call(struct kernel_walk *walk)
{
	return (union code_shape){ .bits = find_shape(walk) }.may_follow_call;
}

/* Adds a frame and moves to its caller. False ends the walk. */
static __always_inline bool next_frame(struct kernel_walk *walk)
{
	__u64 lookup = walk->pc - !walk->exact;
	union row_value rule = find_rule(walk, lookup);
	__u64 depth = walk->result.nr_frames;

	if (rule.kind == STEP_IN_USER_SPACE || depth >= BPF_MAX_FRAMES)
		return false;
	if (walk->unproven && rule.kind != STEP_SIGNAL && !may_follow_call(walk))
		return false;
	walk->unproven = false;
	walk->frames[depth] = rule.kind == STEP_SIGNAL ? walk->pc : lookup;
	walk->result.nr_frames++;
	if (!step(walk, rule))
		return false;
	if (walk->result.nr_frames == BPF_MAX_FRAMES)
		return end_walk(walk, BPF_WALK_TOO_DEEP);
	walk->exact = rule.kind == STEP_SIGNAL;
	walk->result.steps[rule.source % BPF_WALK_SOURCES]++;
	return true;
}

static long loop_body(__u32 index, struct kernel_walk **walk)
{
	return !next_frame(*walk);
}

static __always_inline bool start_walk(struct kernel_walk *walk,
				       struct bpf_perf_event_data *context)
{
	struct user_registers *saved = &walk->saved;
	__u64 cs = context->regs.cs;

	/* The verifier allows only whole words of the context, at fixed offsets. */
	barrier_var(cs);
	walk->pc = context->regs.ip;
	walk->sp = context->regs.sp;
	walk->fp = context->regs.bp;
	if (!(cs & USER_MODE_BITS)) {
		bpf_probe_read_kernel(saved, sizeof(*saved),
				      (void *)bpf_task_pt_regs(bpf_get_current_task_btf()));
		cs = saved->cs;
		walk->pc = saved->ip;
		walk->sp = saved->sp;
		walk->fp = saved->bp;
	}
	walk->exact = true;
	walk->unproven = false;
	walk->window_size = 0;
	check_areas(walk);
	walk->result = (struct finished_walk){};
	return (__u16)cs == USER_CS_64_BIT;
}

/* The event that the recorder opened. A child's event is a copy of it. */
static __always_inline struct perf_event *opened_event(void *context)
{
	struct perf_event *event = NULL;

	bpf_probe_read_kernel(
		&event, sizeof(event),
		context + bpf_core_field_offset(struct bpf_perf_event_data_kern, event));
	return BPF_CORE_READ(event, parent) ?: event;
}

/* True if the kernel's sample is not needed any more. */
static __always_inline bool submit(struct kernel_walk *walk, struct bpf_perf_event_data *context,
				   __u32 cpu)
{
	struct perf_event *event = opened_event(context);
	__u64 marks = BPF_CORE_READ(event, attr.sig_data);
	__u64 depth = walk->result.nr_frames;
	long error;

	if (depth > BPF_MAX_FRAMES)
		return false;
	walk->result.id = BPF_CORE_READ(event, id);
	walk->result.period = context->sample_period;
	walk->result.addr = context->addr;
	error = bpf_perf_event_output(context, &outputs, (__u32)marks + cpu, &walk->result,
				      sizeof(walk->result) + depth * WORD);
	/* A full ring has already counted this sample as lost, so drop the kernel's sample too. */
	return (!error || error == -ENOSPC) && !(marks & EVENT_KEEPS_COPIES);
}

SEC("perf_event")
int perfsf_unwind(struct bpf_perf_event_data *context)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct kernel_walk *walk = bpf_map_lookup_elem(&walks, &cpu);
	struct kernel_walk *argument = walk;

	if (!walk || !start_walk(walk, context))
		return KEEP_KERNEL_SAMPLE;
	bpf_loop(BPF_MAX_FRAMES, loop_body, &argument, 0);
	if (walk->result.stop)
		return submit(walk, context, cpu) ? DROP_KERNEL_SAMPLE : KEEP_KERNEL_SAMPLE;
	/* A remembered area may refer to a table that has been unloaded. */
	forget_areas(walk);
	return KEEP_KERNEL_SAMPLE;
}

/*
 * The recorder runs this on itself to learn the key of a file. stat() cannot give the key, because
 * on overlayfs and btrfs its numbers are not those of the inode that is mapped.
 */
SEC("syscall")
int perfsf_identify(struct identity_query *query)
{
	struct pid *pid = bpf_get_current_task_btf()->thread_pid;
	struct area area = {};

	recorder_level = BPF_CORE_READ(pid, level);
	if (!find_area(&area, query->address) || area.anonymous)
		return -ENOENT;
	query->file = area.file;
	return 0;
}

char perfsf_license[] SEC("license") = "GPL";

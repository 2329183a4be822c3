// SPDX-License-Identifier: GPL-2.0-only
/* The programs, which run a walk and send its results to the recorder. */
#include "util/bpf/kernel/changes.h"
#include "util/bpf/kernel/scripts.h"
#include "util/bpf/kernel/walk.h"
#include "util/bpf/kernel/watched.h"

/* The kernel's copy is sure to hold the frames within this distance of the stack pointer. */
#define SURELY_COPIED 2048

enum {
	DROP_KERNEL_SAMPLE,
	KEEP_KERNEL_SAMPLE
};

static __always_inline bool read_sampled_registers(struct kernel_walk *walk,
						   struct bpf_perf_event_data *context)
{
	struct user_registers *saved = &walk->saved;
	__u64 mode = context->regs.mode;

	/* The verifier allows only whole words of the context, at fixed offsets. */
	barrier_var(mode);
	saved->pc = context->regs.pc;
	saved->sp = context->regs.sp;
	saved->fp = context->regs.fp;
	copy_other_registers(saved, &context->regs);
	saved->mode = mode;
	return is_user_mode(mode) || read_saved_registers(saved, saved->sp);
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
				      sizeof(walk->result) + depth * STACK_WORD);
	/* A full ring has already counted this sample as lost, so drop the kernel's sample too. */
	return (!error || error == -ENOSPC) && !(marks & EVENT_KEEPS_COPIES);
}

/* Appends the stack from where the walk stopped, a page at a time. Returns the new size. */
__noinline __u64 copy_rest_of_stack(struct kernel_walk *walk, __u64 size)
{
	if (!walk)
		return size;
	for (int page = 0; page < RESUME_COPY_SIZE / WINDOW_SIZE; page++) {
		__u64 address = walk->result.last.sp + walk->result.copy_size;
		__u64 part = ((-address - 1) & (WINDOW_SIZE - 1)) + 1;

		if (sizeof(walk->result) + size + part > MAX_REPORT_SIZE)
			break;
		walk->result.copy_is_short = bpf_probe_read_user(walk->data + (size & REPORT_MASK),
								 part, (void *)address);
		if (walk->result.copy_is_short)
			break;
		walk->result.copy_size += part;
		size += part;
	}
	return size;
}

/*
 * Sends the frames of an unfinished walk ahead of the kernel's sample. False if the ring is full.
 */
static __always_inline bool send_ahead(struct kernel_walk *walk, void *context, __u32 cpu)
{
	__u64 size;

	if (walk->result.last.sp - walk->result.first_sp <= SURELY_COPIED)
		return true;
	walk->result.link = walk->link;
	size = sizeof(walk->result) + copy_rest_of_stack(walk, walk->result.nr_frames * STACK_WORD);
	walk->result.header = (struct report_header){ REPORT_WALK, size };
	barrier_var(size);
	return size > MAX_REPORT_SIZE ||
	       bpf_perf_event_output(context, &outputs, cpu, &walk->result, size) != -ENOSPC;
}

static long follow_frame_pointer(__u32 index, struct kernel_walk **argument)
{
	struct kernel_walk *walk = *argument;
	__u64 record[2], slot = index + 1;

	if (slot >= MAX_FP_CHAIN ||
	    bpf_probe_read_user(record, sizeof(record), (void *)walk->state.fp))
		return true;
	walk->state.fp = record[0];
	walk->fp_chain[slot] = record[1];
	walk->fp_header.size += STACK_WORD;
	return false;
}

/*
 * A copy holds one stack, so user space crosses to a runtime's other stack by these. False if the
 * ring is full.
 */
static __always_inline bool send_frame_pointers(struct kernel_walk *walk, void *context, __u32 cpu)
{
	struct kernel_walk *argument = walk;

	walk->state.fp = walk->saved.fp;
	walk->fp_chain[0] = walk->saved.pc;
	walk->fp_header = (struct report_header){ REPORT_FRAME_POINTERS,
						  sizeof(walk->fp_header) + STACK_WORD };
	bpf_loop(MAX_FP_CHAIN, follow_frame_pointer, &argument, 0);
	return send_report(context, cpu, &walk->fp_header, walk->fp_header.size) != -ENOSPC;
}

/* The stack pointers say which native frame runs which call of a script. */
static __always_inline void send_stack_pointers(struct kernel_walk *walk, void *context, __u32 cpu)
{
	walk->sps_header =
		(struct report_header){ REPORT_STACK_POINTERS,
					sizeof(walk->sps_header) +
						walk->result.nr_frames * sizeof(*walk->sps) };
	send_report(context, cpu, &walk->sps_header, walk->sps_header.size);
}

static __always_inline void
send_scripts(struct kernel_walk *walk, const struct process_facts *facts, void *context, __u32 cpu)
{
	if (machine.reads_scripts && facts && facts->interpreter.kind) {
		send_script_frames(context, cpu, &facts->interpreter, &walk->saved);
		send_stack_pointers(walk, context, cpu);
	}
}

SEC("perf_event")
int perfsf_unwind(struct bpf_perf_event_data *context)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct kernel_walk *walk = bpf_map_lookup_elem(&walks, &cpu);
	const struct process_facts *facts = facts_of_process();

	if (!walk || !read_sampled_registers(walk, context) || !run_walk(walk, facts))
		return KEEP_KERNEL_SAMPLE;
	if (machine.first_wake_output)
		watch_own_process();
	send_scripts(walk, facts, context, cpu);
	if (walk->result.stop)
		return submit(walk, context, cpu) ? DROP_KERNEL_SAMPLE : KEEP_KERNEL_SAMPLE;
	if (!send_frame_pointers(walk, context, cpu) || !send_ahead(walk, context, cpu))
		return DROP_KERNEL_SAMPLE;
	return KEEP_KERNEL_SAMPLE;
}

/* A wake-up has no sample of the kernel's with a copy of the stack, so a report takes its place. */
static __always_inline void send_stack(struct kernel_walk *walk, void *context, __u32 cpu)
{
	__u64 size;

	walk->result.last.sp = walk->result.first_sp;
	walk->result.nr_frames = 0;
	size = copy_rest_of_stack(walk, sizeof(struct report_header));
	*(struct report_header *)walk->data = (struct report_header){ REPORT_STACK, size };
	send_report(context, cpu, walk->data, size);
}

/*
 * This runs for every wake-up on the machine, and reports those of recorded processes. The waker's
 * user stack is read only if it is recorded too, or is a child that has not been sampled yet.
 */
SEC("raw_tracepoint/sched_waking")
int perfsf_wake(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *woken = (void *)context->args[0], *own = current_task();
	__u32 cpu = bpf_get_smp_processor_id(), slot = machine.nr_cpus + cpu;
	const struct process_facts *facts;
	struct kernel_walk *walk;
	__u64 depth;

	if (!is_watched((__u64)woken) || !(walk = bpf_map_lookup_elem(&walks, &slot)))
		return 0;
	facts = facts_of_process();
	walk->result = (struct walk_report){};
	if ((is_watched((__u64)own) || is_watched((__u64)BPF_CORE_READ(own, real_parent))) &&
	    read_saved_registers(&walk->saved, 0) && run_walk(walk, facts)) {
		send_scripts(walk, facts, context, cpu);
		if (!walk->result.stop)
			send_stack(walk, context, cpu);
	}
	walk->result.addr = tid_for_recorder((void *)context->args[0]);
	depth = walk->result.nr_frames;
	if (depth <= BPF_MAX_FRAMES)
		bpf_perf_event_output(context, &outputs, machine.first_wake_output + cpu,
				      &walk->result, sizeof(walk->result) + depth * STACK_WORD);
	return 0;
}

/* This runs whenever any process hits the probe, and so never drops a sample. */
static __always_inline int add_script_frames(void *context)
{
	const struct process_facts *facts = facts_of_process();
	struct user_registers saved;

	if (facts && facts->interpreter.kind && read_saved_registers(&saved, 0))
		send_script_frames(context, bpf_get_smp_processor_id(), &facts->interpreter,
				   &saved);
	return KEEP_KERNEL_SAMPLE;
}

SEC("tracepoint")
int perfsf_tracepoint(void *context)
{
	return add_script_frames(context);
}

SEC("kprobe")
int perfsf_probe(void *context)
{
	return add_script_frames(context);
}

/*
 * The recorder runs this on itself to learn the key of a file. stat() cannot give the key, because
 * on overlayfs and btrfs its numbers are not those of the inode that is mapped.
 */
SEC("syscall")
int perfsf_identify(struct identity_query *query)
{
	struct pid *pid = BPF_CORE_READ(current_task(), thread_pid);
	struct area area = {};

	recorder_level = BPF_CORE_READ(pid, level);
	if (!find_area(&area, query->address) || area.anonymous)
		return -ENOENT;
	query->file = area.file;
	return 0;
}

char perfsf_license[] SEC("license") = "GPL";

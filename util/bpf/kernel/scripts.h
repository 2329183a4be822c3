/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the walk of an interpreter's frames, and sends its reports ahead of a sample. */
#ifndef PERFSF_BPF_KERNEL_SCRIPTS_H
#define PERFSF_BPF_KERNEL_SCRIPTS_H

#include "util/bpf/kernel/rules.h"
#include "util/runtime/script-walk.h"

#define MAX_SENT_SIZE 65000

struct kernel_script_walk {
	struct script_walk walk;
	/* The verifier wants this much to follow the start of any report. */
	__u8 spare[MAX_SENT_SIZE - sizeof(struct script_call) * MAX_SCRIPT_CALLS];
	/* The program of a uprobe can be interrupted or preempted by another. */
	bool is_busy;
};

/* This has a walk for each CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct kernel_script_walk));
} script_walks SEC(".maps");

/* An array needs no lock. The recorder clears the slot of a code whose report did not reach it. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, REPORTED_CODE_SLOTS);
	__type(key, __u32);
	__type(value, __u64);
} reported_codes SEC(".maps");

struct script_context {
	void *context;
	struct script_walk *walk;
	__u32 cpu;
};

script_step bool script_walk__read(struct script_walk *walk, void *to, __u32 size, __u64 address)
{
	return !bpf_probe_read_user(to, size, (void *)address);
}

/* Returns 0 or a negative error. */
static __always_inline long send_report(void *context, __u32 cpu, void *report, __u64 size)
{
	barrier_var(size);
	if (!size || size > MAX_SENT_SIZE)
		return -EINVAL;
	return bpf_perf_event_output(context, &outputs, cpu, report, size);
}

__noinline int take_script_step(struct script_walk *walk)
{
	return walk && script_walk__step(walk);
}

__noinline int report_code(struct script_walk *walk)
{
	return walk ? script_walk__report_code(walk) : 0;
}

static long script_loop_body(__u32 index, struct script_context *loop)
{
	struct script_walk *walk = loop->walk;
	bool goes_on = take_script_step(walk);
	__u32 slot = reported_code_slot(walk->code.id);
	__u64 *reported = bpf_map_lookup_elem(&reported_codes, &slot);

	if (walk->code.id && reported && *reported != walk->code.id &&
	    !send_report(loop->context, loop->cpu, &walk->code, report_code(walk)))
		*reported = walk->code.id;
	return !goes_on;
}

static __always_inline void send_script_frames(void *context, __u32 cpu,
					       const struct interpreter_layout *layout,
					       const struct user_registers *user)
{
	struct kernel_script_walk *own = bpf_map_lookup_elem(&script_walks, &cpu);
	struct task_struct *task = bpf_get_current_task_btf();
	struct script_context loop = { context, .cpu = cpu };

	if (!own || own->is_busy)
		return;
	own->is_busy = true;
	barrier();
	loop.walk = &own->walk;
	own->walk.layout = *layout;
	own->walk.registers = (struct script_registers){ user->pc,
							 user->sp,
							 thread_pointer(task),
							 x86_register(user, dx),
							 x86_register(user, bx),
							 x86_register(user, fp) };
	script_walk__start(&own->walk, tid_for_recorder(task));
	bpf_loop(MAX_SCRIPT_STEPS, script_loop_body, &loop, 0);
	send_report(context, cpu, &own->walk.report, script_walk__report(&own->walk));
	barrier();
	own->is_busy = false;
}

#endif

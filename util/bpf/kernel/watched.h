/* SPDX-License-Identifier: GPL-2.0-only */
/* Remembers which processes are recorded, because a tracepoint's program sees all of them. */
#ifndef PERFSF_BPF_KERNEL_WATCHED_H
#define PERFSF_BPF_KERNEL_WATCHED_H

#include "util/bpf/kernel/rules.h"

/*
 * A process's slot has the time of its start, so the next one with its pid is not taken for it.
 * Each sample writes that again, in case another process shares the slot.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, WATCHED_SLOTS);
	__type(key, __u32);
	__type(value, __u64);
} watched SEC(".maps");

static __always_inline __u64 *slot_of_process(__u32 pid)
{
	__u32 slot = pid % WATCHED_SLOTS;

	return pid ? bpf_map_lookup_elem(&watched, &slot) : NULL;
}

/* A function of its own takes no pointer into the kernel, but keeps its caller's frame small. */
__noinline int is_watched(__u64 address_of_task)
{
	struct task_struct *task = (void *)address_of_task;
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	__u32 pid = tid_for_recorder(leader);
	const __u64 *slot = slot_of_process(pid);

	return slot && *slot &&
	       (*slot == WATCHED_BY_PID(pid) || *slot == BPF_CORE_READ(leader, start_time));
}

static __always_inline void watch_own_process(void)
{
	struct task_struct *leader = bpf_get_current_task_btf()->group_leader;
	__u64 *slot = slot_of_process(tid_for_recorder(leader)), start = leader->start_time;

	/* Writing would take the cache line away from the other CPUs. */
	if (slot && *slot != start)
		*slot = start;
}

#endif

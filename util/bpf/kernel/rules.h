/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the unwind rule for an offset in a file. */
#ifndef PERFSF_BPF_KERNEL_RULES_H
#define PERFSF_BPF_KERNEL_RULES_H

#include "util/bpf/kernel/mappings.h"

#define SEARCH_WAYS 8ull
_Static_assert(NODE_ROWS % (SEARCH_WAYS * SEARCH_WAYS) == 0 &&
		       NODE_ROWS <= SEARCH_WAYS * SEARCH_WAYS * SEARCH_WAYS,
	       "three passes search a node");

#define REQUEST_SLOTS 256
/* A process may be gone before its file is opened, so a request is repeated. */
#define REQUEST_INTERVAL_NS 10000000

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_LOADED_FILES);
	__type(key, struct file_key);
	__type(value, struct table);
} files SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_LOADED_NODES);
	__type(key, __u32);
	__type(value, struct node);
} nodes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_LOADED_SHAPES);
	__uint(key_size, sizeof(union shape_key));
	__uint(value_size, sizeof(struct shape_entry));
} shapes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 16);
} requests SEC(".maps");

/* The key is a process's id in the recorder's pid namespace. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_DESCRIBED_PROCESSES);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct process_facts));
} processes SEC(".maps");

/* For each CPU, the output of reports. Those of each event's finished samples follow. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} outputs SEC(".maps");

/* How deep the recorder's pid namespace is nested. */
static __u32 recorder_level;
static __u64 requested_at[REQUEST_SLOTS];

static __always_inline __u32 tid_for_recorder(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	void *number =
		(void *)&pid->numbers[0].nr + recorder_level * bpf_core_field_size(pid->numbers[0]);
	__u32 tid = 0;

	if (BPF_CORE_READ(pid, level) >= recorder_level)
		bpf_probe_read_kernel(&tid, sizeof(tid), number);
	return tid;
}

static __always_inline struct process_facts *facts_of_process(void)
{
	__u32 pid = recorder_level ? tid_for_recorder(BPF_CORE_READ(current_task(), group_leader)) :
				     bpf_get_current_pid_tgid() >> 32;

	return bpf_map_lookup_elem(&processes, &pid);
}

/* Asks the recorder for a shape in @area, or for the area's table if the key is empty. */
static __always_inline void ask(const struct area *area, union shape_key shape)
{
	__u64 *last = &requested_at[(area->file.inode + shape.offset) % REQUEST_SLOTS];
	__u64 now = bpf_ktime_get_ns();
	struct bpf_request *request;

	if (now - *last < REQUEST_INTERVAL_NS)
		return;
	*last = now;
	request = bpf_ringbuf_reserve(&requests, sizeof(*request), 0);
	if (!request)
		return;
	request->shape = shape;
	request->file = area->file;
	request->start = area->start;
	request->end = area->end;
	request->tid = tid_for_recorder(current_task());
	bpf_ringbuf_submit(request, 0);
}

static __always_inline bool search_shapes(union shape_key key, struct code_shape *code)
{
	const struct shape_entry *entry = bpf_map_lookup_elem(&shapes, &key);

	if (!entry)
		return false;
	*code = entry->code;
	barrier();
	return entry->key.bits == key.bits;
}

/* Returns 1 or 0. It has no branch, because the verifier would follow each one. */
static __always_inline __u64 is_at_most(__u32 start, __u32 offset)
{
	__u64 difference = (__u64)start - offset - 1;

	barrier_var(difference);
	return difference >> 63;
}

/*
 * Finds the last row that starts at or before @offset. A node's first row always does. Each pass
 * reads several rows, so that their cache misses overlap.
 */
__noinline __u64 search_node(__u32 number, __u32 offset)
{
	const struct node *node = bpf_map_lookup_elem(&nodes, &number);
	__u64 row = 0;

	if (!node)
		return 0;
#pragma unroll
	for (__u64 stride = SEARCH_WAYS * SEARCH_WAYS; stride; stride /= SEARCH_WAYS) {
		__u64 passed = 0;

#pragma unroll
		for (__u64 way = 1; way < SEARCH_WAYS && way * stride < NODE_ROWS; way++)
			passed += is_at_most(node->starts[row + way * stride], offset);
		row += passed * stride;
	}
	return node->values[row].child;
}

__noinline __u64 search_table(__u32 root, __u32 levels, __u32 offset)
{
	__u64 value = root;

	for (__u32 level = 0; level < MAX_TABLE_LEVELS && level < levels; level++)
		value = search_node(value, offset);
	return value;
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The programs for uprobes on an allocator, which write the records of util/heap/shared.h. A block
 * of s bytes is sampled with the chance s / interval, which needs no state in a thread.
 */
#include "util/bpf/kernel/cpu.h"
#include "util/heap/shared.h"

#define PAGE 4096
#define MAX_NAMESPACE_LEVELS 8

struct probed_call {
	__u64 sp, old, bytes, result_place, time;
};

struct probed_block {
	__u64 pid, address;
};

struct probed_stack {
	struct heap_record record;
	__u64 registers[NR_HEAP_REGISTERS];
	struct report_header report;
	__u8 copy[PROBED_STACK_SIZE + PAGE];
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 16384);
	__uint(key_size, sizeof(__u64));
	__uint(value_size, sizeof(struct probed_call));
} calls SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1 << 20);
	__uint(key_size, sizeof(struct probed_block));
	__uint(value_size, sizeof(__u8));
} blocks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 64 << 20);
} records SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct heap_probe_state));
} state SEC(".maps");

static __always_inline struct heap_probe_state *own_state(void)
{
	return bpf_map_lookup_elem(&state, &(__u32){ 0 });
}

static __always_inline void count_loss(void)
{
	struct heap_probe_state *own = own_state();

	if (own)
		__sync_fetch_and_add(&own->lost, 1);
}

static __always_inline __s32 number_at(struct pid *pid, __u32 level)
{
	__s32 number = 0;

	if (level <= BPF_CORE_READ(pid, level))
		bpf_probe_read_kernel(&number, sizeof(number),
				      (void *)&pid->numbers[0].nr +
					      level * bpf_core_type_size(struct upid));
	return number;
}

/* Returns the thread's id in the namespace where its process is @pid, or 0 for another process. */
__noinline int tid_beside(__s32 pid)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct pid *process = BPF_CORE_READ(task, group_leader, thread_pid);

	for (__u32 level = 0; level < MAX_NAMESPACE_LEVELS; level++)
		if (number_at(process, level) == pid)
			return number_at(BPF_CORE_READ(task, thread_pid), level);
	return 0;
}

static __always_inline struct heap_record new_record(void *context)
{
	__s32 pid = bpf_get_attach_cookie(context) >> 32;

	return (struct heap_record){ sizeof(struct heap_record), .pid = pid, tid_beside(pid),
				     bpf_ktime_get_ns() };
}

static __always_inline void send_release(struct heap_record record, enum heap_action action,
					 __u64 address)
{
	record.action = action;
	record.address = address;
	if (action != HEAP_UNMAPS &&
	    bpf_map_delete_elem(&blocks, &(struct probed_block){ record.pid, address }))
		return;
	if (bpf_ringbuf_output(&records, &record, sizeof(record), BPF_RB_NO_WAKEUP))
		count_loss();
}

/* The first piece ends with its page. A page that is not in memory ends the copy. */
static __always_inline __u32 copy_stack(__u8 *to, __u64 sp)
{
	__u64 size = ((-sp - 1) & (PAGE - 1)) + 1;

	/* Linux 6.1 refuses the pointer that the compiler would make by subtracting. */
	barrier_var(size);
	if (bpf_probe_read_user(to, size, (void *)sp))
		return 0;
	for (int page = 1; page < PROBED_STACK_SIZE / PAGE; page++, size += PAGE)
		if (bpf_probe_read_user(to + size, PAGE, (void *)sp + size))
			break;
	return size;
}

static __always_inline void send_stack(struct user_registers *now, const struct heap_record *record)
{
	struct probed_stack *stack = bpf_ringbuf_reserve(&records, sizeof(*stack), 0);

	if (!stack ||
	    (record->action != HEAP_MAPS &&
	     bpf_map_update_elem(&blocks, &(struct probed_block){ record->pid, record->address },
				 &(__u8){ 0 }, BPF_ANY))) {
		count_loss();
		if (stack)
			bpf_ringbuf_discard(stack, BPF_RB_NO_WAKEUP);
		return;
	}
	copy_preserved_registers(stack->registers, now);
	/* The call's own line is wanted, and its unwind rule holds after the return too. */
	stack->registers[HEAP_PC]--;
	stack->report =
		(struct report_header){ REPORT_STACK,
					sizeof(stack->report) + copy_stack(stack->copy, now->sp) };
	stack->record = *record;
	stack->record.size = offsetof(struct probed_stack, report) + stack->report.size;
	bpf_ringbuf_submit(stack, BPF_RB_NO_WAKEUP);
}

SEC("uprobe")
int perfsf_release(struct user_registers *now)
{
	struct heap_record record = new_record(now);
	bool unmaps = (__u32)bpf_get_attach_cookie(now) == PROBED_MUNMAP;

	record.bytes = unmaps ? argument_2(now) : 0;
	record.caller = link_register(now);
	if (!HAS_LINK_REGISTER)
		bpf_probe_read_user(&record.caller, sizeof(record.caller), (void *)now->sp);
	if (record.tid)
		send_release(record, unmaps ? HEAP_UNMAPS : HEAP_FREES, argument_1(now));
	return 0;
}

/* One of these functions may call another, and then only the outer call counts. */
SEC("uprobe")
int perfsf_enter(struct user_registers *now)
{
	__u64 thread = bpf_get_current_pid_tgid(), first = argument_1(now),
	      second = argument_2(now);
	const struct probed_call *outer = bpf_map_lookup_elem(&calls, &thread);
	__u32 function = bpf_get_attach_cookie(now);
	struct probed_call call = { now->sp, .bytes = argument_3(now), .time = bpf_ktime_get_ns() };

	barrier_var(first);
	barrier_var(second);
	if (outer && outer->sp >= call.sp)
		return 0;
	if (function == PROBED_POSIX_MEMALIGN)
		call.result_place = first;
	else
		call.bytes = function == PROBED_MALLOC ? first :
			     function == PROBED_CALLOC ? first * second :
							 second;
	call.old = function == PROBED_REALLOC ? first : function == PROBED_MMAP;
	bpf_map_update_elem(&calls, &thread, &call, BPF_ANY);
	return 0;
}

static __always_inline bool is_sampled(const struct heap_record *record)
{
	const struct heap_probe_state *own = own_state();
	__u64 random = (__u64)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32();

	return own && own->is_sampling &&
	       (record->action == HEAP_MAPS || random % own->interval < (record->bytes ?: 1));
}

/* An old block of 1 marks a call of mmap(). */
SEC("uretprobe")
int perfsf_return(struct user_registers *now)
{
	__u64 thread = bpf_get_current_pid_tgid(), result = return_value(now);
	const struct probed_call *found = bpf_map_lookup_elem(&calls, &thread);
	struct heap_record record;
	struct probed_call call;

	if (!found || now->sp < found->sp + (HAS_LINK_REGISTER ? 0 : sizeof(__u64)))
		return 0;
	call = *found;
	bpf_map_delete_elem(&calls, &thread);
	record = new_record(now);
	if (call.result_place && ((__u32)result || bpf_probe_read_user(&result, sizeof(result),
								       (void *)call.result_place)))
		return 0;
	if (record.tid && call.old > 1 && (result || !call.bytes))
		send_release((struct heap_record){ record.size, .pid = record.pid, record.tid,
						   call.time, .caller = now->pc },
			     HEAP_RESIZES, call.old);
	record.action = call.old > 1 ? HEAP_REALLOCATES : call.old ? HEAP_MAPS : HEAP_ALLOCATES;
	record.address = result;
	record.bytes = call.bytes;
	if (record.tid && result && ~result && is_sampled(&record))
		send_stack(now, &record);
	return 0;
}

char perfsf_license[] SEC("license") = "GPL";

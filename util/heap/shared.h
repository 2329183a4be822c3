/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the hooks in a profiled program and the recorder exchange: see Documentation/heap.md. The
 * BPF program for uprobes writes the same records. The recorder trusts none of it.
 */
#ifndef PERFSF_HEAP_SHARED_H
#define PERFSF_HEAP_SHARED_H

#include "util/runtime/script-report.h"

/* Its value is the area's key in hexadecimal, a colon, and a path that opens the area. */
#define HEAP_VARIABLE "PERF_SF_HEAP"
#define HEAP_AREA_NAME "perf-sf-heap"

#define HEAP_CHANNELS 16
#define HEAP_CHANNEL_SIZE (4 << 20)
#define HEAP_PROCESS_SLOTS 256
#define MAX_HEAP_STACK (1 << 20)
#define PROBED_STACK_SIZE 65536
#define HEAP_RULE_BITS 18
#define MAX_HEAP_CHAIN 1024
/* With samples further apart than this, copying each stack costs less than keeping rules. */
#define MAX_WALKED_INTERVAL 65536

/* These are the registers that a call preserves, with sp and pc, as perf numbers them. */
#if defined(__aarch64__) || defined(BPF_FOR_AARCH64)
#define HEAP_REGISTER_MASK 0x1fff80000ull
#define NR_HEAP_REGISTERS 14
#define HEAP_FP 10
#define HEAP_SP 12
#define HEAP_PC 13
#else
#define HEAP_REGISTER_MASK 0xf001c2ull
#define NR_HEAP_REGISTERS 8
#define HEAP_FP 1
#define HEAP_SP 2
#define HEAP_PC 3
#endif

enum heap_action {
	/* These three are followed by registers and reports. */
	HEAP_ALLOCATES,
	HEAP_REALLOCATES,
	HEAP_MAPS,
	HEAP_FREES,
	/* This is the block that realloc() was given. */
	HEAP_RESIZES,
	HEAP_UNMAPS,
	/* A program has begun. The second says that it has an allocator which is not hooked. */
	HEAP_BEGINS,
	HEAP_BEGINS_PRIVATE,
	/* The channel goes on at its start. Only the size and the action are there. */
	HEAP_WRAPS,
};

struct heap_record {
	/* This is a multiple of 8, and includes what follows. */
	__u32 size;
	__u32 action;
	__s32 pid, tid;
	__u64 time, address, bytes;
	union {
		/* For an action without registers, this is the address that its call returns to. */
		__u64 caller;
		/* Otherwise this stands for the code that the process has loaded, or is 0. */
		__u64 salt;
	};
};

/* Hooks that have walked a whole stack send this first, as a REPORT_WALK, and send no copy. */
struct heap_chain {
	struct report_header header;
	/* These are by enum walk_source. */
	__u16 steps[4];
	/* This is room for PERF_CONTEXT_USER. */
	__u64 context;
	__u64 addresses[];
};

enum heap_rule_kind {
	HEAP_RULE_UNKNOWN,
	HEAP_RULE_FROM_SP,
	HEAP_RULE_FROM_FP,
	HEAP_RULE_OUTERMOST,
};

/* This is a struct unwind_rule in one word. */
union heap_rule {
	struct {
		__s64 cfa_offset : 28, fp_offset : 16, ra_offset : 16;
		__u64 kind : 2, source : 2;
	};
	__u64 word;
};

/* The check is the key plus the rule, so a slot that is half written matches no key. */
struct heap_rule_slot {
	__u64 check, rule;
};

static inline __u64 heap_rule__key(__u64 salt, __u64 address)
{
	return (salt ^ address) * 0x9e3779b97f4a7c15;
}

/* Each key has two slots side by side. */
static inline struct heap_rule_slot *heap_rule__slots(struct heap_rule_slot *rules, __u64 key)
{
	return &rules[key >> (64 - HEAP_RULE_BITS) & -2];
}

static inline union heap_rule heap_rule__find(struct heap_rule_slot *rules, __u64 salt,
					      __u64 address)
{
	__u64 key = heap_rule__key(salt, address);
	const volatile struct heap_rule_slot *slots = heap_rule__slots(rules, key);

	for (int i = 0; i < 2; i++) {
		__u64 rule = slots[i].rule;

		if (slots[i].check == key + rule)
			return (union heap_rule){ .word = rule };
	}
	return (union heap_rule){};
}

static inline void heap_rule__publish(struct heap_rule_slot *rules, __u64 salt, __u64 address,
				      union heap_rule rule)
{
	__u64 key = heap_rule__key(salt, address);
	volatile struct heap_rule_slot *slots = heap_rule__slots(rules, key);

	slots[1].rule = slots[0].rule;
	slots[1].check = slots[0].check;
	slots[0].rule = rule.word;
	slots[0].check = key + rule.word;
}

static inline bool heap_action__has_stack(__u32 action)
{
	return action <= HEAP_MAPS;
}

/* A ring that one thread at a time writes to. Positions count bytes, and never wrap. */
struct heap_channel {
	/* This is the tid of that thread, or 0. */
	__s32 writer;
	__u64 head;
	__u64 tail __attribute__((aligned(64)));
	__u8 data[HEAP_CHANNEL_SIZE] __attribute__((aligned(64)));
};

/* The recorder's answer to HEAP_BEGINS. */
struct heap_process_slot {
	/* This is the time of that record. */
	__u64 began;
	struct interpreter_layout layout;
};

struct heap_area {
	__u64 key;
	/* The mean number of bytes between samples. With 1, each allocation is taken. */
	__u64 interval;
	__s32 clock;
	/* This is what /proc/self/ns/pid links to. Numbers from another namespace would mislead. */
	char pid_namespace[32];

	/* The recorder keeps these up to date. The time is 0 once it has ended. */
	__u64 alive_at __attribute__((aligned(64)));
	bool is_sampling, is_behind;

	/* The hooks count the records that they could not write. */
	__u64 lost __attribute__((aligned(64)));
	struct heap_process_slot processes[HEAP_PROCESS_SLOTS];
	__u64 reported_codes[REPORTED_CODE_SLOTS];
	struct heap_rule_slot rules[1 << HEAP_RULE_BITS] __attribute__((aligned(64)));
	struct heap_channel channels[HEAP_CHANNELS];
};

/* A uprobe's cookie has its process in the upper half, and one of these in the lower. */
enum probed_function {
	PROBED_MALLOC,
	PROBED_CALLOC,
	PROBED_REALLOC,
	PROBED_MEMALIGN,
	PROBED_POSIX_MEMALIGN,
	PROBED_MMAP,
	PROBED_FREE,
	PROBED_MUNMAP,
};

/* These are the variables of the BPF program. */
struct heap_probe_state {
	__u64 interval, lost;
	bool is_sampling;
};

#endif

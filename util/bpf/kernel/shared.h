/* SPDX-License-Identifier: GPL-2.0-only */
/* What the BPF program and the recorder exchange. */
#ifndef PERFSF_BPF_KERNEL_SHARED_H
#define PERFSF_BPF_KERNEL_SHARED_H

#include "util/runtime/script-report.h"
#include "util/unwind/step.h"

/* These limits leave 4 KiB of a record for the sample's other fields and kernel frames. */
#define BPF_MAX_FRAMES 7680
#define BPF_MAX_KERNEL_FRAMES 256

/* They leave this much for a report of a walk. */
#define MAX_REPORT_SIZE (BPF_MAX_FRAMES * 8 + 256)
/* This much of the stack is copied from where a walk stopped. */
#define RESUME_COPY_SIZE 32768
#define MAX_DESCRIBED_PROCESSES 16384
#define WATCHED_SLOTS 65536
/* The recorder puts this in the slot of a process, as it does not know the time of its start. */
#define WATCHED_BY_PID(pid) (~(__u64)(pid))

/* A node fills one of the kernel's 4 KiB allocations. */
#define NODE_ROWS 320
#define MAX_TABLE_LEVELS 3
/* At these limits all tables are dropped, and those still in use are loaded again. */
#define MAX_LOADED_NODES 65536
#define MAX_LOADED_FILES 4096
/* At this limit the least recently used shapes are dropped. */
#define MAX_LOADED_SHAPES 32768

/* These repeat values from util/chain/walk.h, which cannot be compiled for BPF. */
#define BPF_WALK_WHOLE 1
#define BPF_WALK_TOO_DEEP 11
#define BPF_WALK_FRAME_POINTER 3
#define BPF_WALK_RUNTIME 4
#define BPF_WALK_SOURCES 5

/*
 * An event passes data to the program in attr.sig_data. The kernel ignores that field without
 * attr.sigtrap, and children inherit it, which they do not do with a BPF cookie. Its low half is
 * the index of the event's first output, and its high half holds these flags.
 */
#define EVENT_PREPARED (1ull << 32)
/* Keep the kernel's sample after each finished one, so that the two unwinders can be compared. */
#define EVENT_KEEPS_COPIES (1ull << 33)

/* The recorder sets these before it loads the program. */
#define MACHINE_SECTION ".rodata.machine"
struct machine_facts {
	__u64 page_size;
	/* The bits of a return address that pointer authentication uses. */
	__u64 signature_mask;
	__u32 nr_cpus;
	/* The output of wake-ups for CPU 0, or 0 if they are not wanted. */
	__u32 first_wake_output;
	/* If this is false, the kernel need not verify the walk of scripts. */
	bool reads_scripts;
};

/* One version of a file, as the kernel sees it. For the vDSO, only the size is set. */
struct file_key {
	__u64 inode;
	__u64 size;
	__u64 modified;
	__u32 device;
	__u32 generation;
	__u64 owner;
};

/* Node numbers are never reused, so the number of the root also identifies the table. */
struct table {
	__u32 root;
	/* 0 for a file that has no usable rules. */
	__u32 levels;
};

/* These match the kinds of rule in util/unwind/rule.h. */
enum step_kind {
	STEP_IN_USER_SPACE,
	STEP_NO_TABLE,
	STEP_FROM_SP,
	STEP_FROM_FP,
	STEP_OUTERMOST,
	STEP_SIGNAL,
};

union row_value {
	struct {
		/*
		 * The slots count in words. The frame pointer's is relative to the return
		 * address's, because an AArch64 frame may have both far below its CFA.
		 */
		__s64 cfa_slot : 25;
		__s64 ra_slot : 20;
		__s64 fp_slot : 13;
		__u64 kind : 3;
		__u64 source : 3;
	};
	/* An inner node holds the number of a child here. */
	__u64 child;
};

static inline struct frame_shape row_value__shape(union row_value row)
{
	return (struct frame_shape){
		.cfa_offset = row.cfa_slot * STACK_WORD,
		.fp_offset = row.fp_slot ? (row.ra_slot + row.fp_slot) * STACK_WORD : 0,
		.ra_offset = row.ra_slot * STACK_WORD,
		.from_fp = row.kind == STEP_FROM_FP,
	};
}

/* A table is a tree of nodes. A row applies from its file offset up to that of the next row. */
#define NO_ROW 0xffffffffu
struct node {
	__u32 starts[NODE_ROWS];
	union row_value values[NODE_ROWS];
};

/* An address in code that no table covers, or an address that such code returns to. */
union shape_key {
	struct {
		__u32 offset;
		__u32 root : 31;
		__u32 after_call : 1;
	};
	__u64 bits;
};

/* The kernel may reuse an entry while it is being read. A changed key shows that it did. */
struct shape_entry {
	union shape_key key;
	struct code_shape code;
};

/* The program sends this when a walk needs a table or a shape that is not loaded yet. */
struct bpf_request {
	/* It is 0 if the file's table is wanted. */
	union shape_key shape;
	struct file_key file;
	__u64 start;
	__u64 end;
	/* The thread's id in the recorder's pid namespace, or 0 if it has none there. */
	__u32 tid;
};

/* Asks which file the recorder itself has mapped at @address. */
struct identity_query {
	__u64 address;
	struct file_key file;
};

enum changed_map {
	MAP_FILES,
	MAP_NODES,
	MAP_SHAPES,
	MAP_PROCESSES,
	MAP_REPORTED_CODES,
	MAP_WATCHED,
};

enum map_action {
	MAP_LOOK_UP,
	MAP_ADD,
	MAP_SET,
	MAP_DELETE,
};

/* The key and the value are addresses in the recorder. */
struct map_change {
	__u32 map, action;
	__u64 key, value;
};

/* What the recorder says of a process. */
struct process_facts {
	/* Frame pointers do not unwind its generated code. */
	bool has_own_rules;
	struct interpreter_layout interpreter;
};

/* A frame that the walk has reached, and not stepped from yet. */
struct walk_position {
	__u64 pc, sp, fp;
	bool exact, sp_unknown;
	/* The enum step_choice and the source of the step that led here. */
	__u8 choice, source;
};

/*
 * The frames follow this. A finished walk is the raw data of a sample. Any other is a record of its
 * own, just before the kernel's sample, and ends with a copy of the stack from @last on.
 */
struct walk_report {
	struct report_header header;
	__u64 id;
	__u64 period;
	__u64 addr;
	/* The sampled stack pointer, which shows that a sample is the one that was meant. */
	__u64 first_sp;
	struct walk_position last;
	__u64 link;
	__u16 steps[BPF_WALK_SOURCES];
	__u16 nr_frames;
	__u16 copy_size;
	/* It is 0 if the walk did not finish. */
	__u8 stop;
	/* The copy ends at a page that is not in memory. */
	bool copy_is_short;
};

#endif

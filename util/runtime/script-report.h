/* SPDX-License-Identifier: GPL-2.0-only */
/* What a walk of an interpreter's frames needs, and what it reports. This compiles for BPF too. */
#ifndef PERFSF_RUNTIME_SCRIPT_REPORT_H
#define PERFSF_RUNTIME_SCRIPT_REPORT_H

#include <linux/types.h>
#include <stdbool.h>

/* These keep each report within one of the kernel's records. */
#define MAX_SCRIPT_CALLS 3800
#define MAX_CODE_NAME 4096
#define MAX_CODE_LINES 32768
/* The codes that have been reported are remembered in this many slots, by their ids. */
#define REPORTED_CODE_SLOTS (1 << 17)

static inline __u32 reported_code_slot(__u64 id)
{
	return (id >> 32) % REPORTED_CODE_SLOTS;
}

enum interpreter_kind {
	INTERPRETER_NONE,
	INTERPRETER_CPYTHON,
	INTERPRETER_LUAJIT,
};

/* The offsets of the fields that a walk reads. */
struct cpython_layout {
	__u32 next_interpreter, threads;
	__u8 next_thread, thread_id, thread_frame;
	/* In 3.11 and 3.12 a thread points at a record on the C stack, which has these two. */
	__u8 record_frame, record_previous;
	__u8 frame_previous, frame_code, frame_position;
	/* This is the frame's owner, or in 3.11 the flag that says that C code called it. */
	__u8 frame_entry;
	/* These two are 0 unless each thread has its own copy of the bytecode. */
	__u8 frame_copy, code_copies;
	__u8 code_name, code_file, code_lines, code_first_line, code_bytecode;
	__u8 object_type, object_size, bytes_data;
	__u8 string_state, string_kind_shift, ascii_data, compact_data;
	/* The number of bytes that covers the fields of each structure. */
	__u8 thread_size, frame_size, code_size;
};

/* These are offsets in the global state. */
struct luajit_layout {
	__u32 state, trace_base, traces;
};

struct interpreter_layout {
	/* An enum interpreter_kind, and the minor version. */
	__u8 kind, version;
	/*
	 * For CPython, the addresses of the list of interpreters and of the type of code objects.
	 * For LuaJIT, the start and the end of its machine code.
	 */
	__u64 addresses[2];
	union {
		struct cpython_layout cpython;
		struct luajit_layout luajit;
	};
};

struct script_registers {
	__u64 pc, sp;
	/* An address at most a page above the thread's pthread_t. */
	__u64 thread_pointer;
	/* These are x86-64's. */
	__u64 rdx, rbx, rbp;
};

/* Reports go with a sample. Each starts with a header, and is padded to whole words. */
enum report_kind {
	REPORT_CODE,
	REPORT_SCRIPT,
	/* A struct walk_report. */
	REPORT_WALK,
	/* The low half of the stack pointer of each frame that the BPF program found. */
	REPORT_STACK_POINTERS,
	/* A copy of the stack of a thread that the tracer has stopped. */
	REPORT_STACK,
	/* The pc and the return addresses that frame pointers lead to, for an unfinished walk. */
	REPORT_FRAME_POINTERS,
	NR_REPORT_KINDS
};

struct report_header {
	/* The size includes the header, and not the padding. */
	__u32 kind, size;
};

enum code_part {
	CODE_NAME,
	CODE_FILE,
	CODE_LINES,
	NR_CODE_PARTS
};

/* Describes a function when a walk first meets it. Its parts follow. */
struct code_report {
	struct report_header header;
	/* A hash of its content, so code that takes the address of other code has another id. */
	__u64 id;
	__u32 first_line;
	__u16 sizes[NR_CODE_PARTS];
	/* The size of each part's characters or entries. */
	__u8 widths[NR_CODE_PARTS];
	/* These are those of the interpreter's layout. */
	__u8 kind, version;
};

/* The call is run by the next native frame of the interpreter's loop. */
#define ANCHOR_NEXT_LOOP 2
#define POSITION_UNKNOWN 0xffffffffu

struct script_call {
	__u64 code;
	/* The place in the bytecode, in the interpreter's own unit. */
	__u32 position;
	/*
	 * The low half of an address in the native frame that runs the call, with its lowest bit
	 * set. It is 0 if that frame also runs the next call.
	 */
	__u32 anchor;
};

enum script_walk_end {
	SCRIPT_WALK_ON,
	SCRIPT_WALK_WHOLE,
	SCRIPT_WALK_FAILED,
	SCRIPT_WALK_TOO_DEEP,
};

/* The calls follow this, from the innermost outwards. */
struct script_report {
	struct report_header header;
	/* These show that a sample is the one that was meant. */
	__u64 sp;
	__u32 tid;
	/* An enum script_walk_end. */
	__u16 end, nr_calls;
	/* Unless it is 0, the unwind table of the sampled code needs this stack pointer. */
	__u64 leaf_sp;
	/* If compiled code is running: where its native frame ends, its start, and its number. */
	__u64 trace_frame_end;
	struct script_call trace;
	__u64 trace_number;
};

#endif

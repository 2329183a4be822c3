/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The functions of JIT code, read from perf map files and jitdump files, which are not trusted. A
 * zeroed table is empty.
 */
#ifndef PERFSF_RUNTIME_JIT_TABLE_H
#define PERFSF_RUNTIME_JIT_TABLE_H

#include "util/object/companions.h"
#include "util/base/ranges.h"

struct jit_function {
	struct bytes name;
	u64 start;
	u64 size;
	/* The code was loaded between these times. Both are 0 if they are unknown. */
	u64 earliest_time, load_time;
	/*
	 * A runtime may write its map long after the code has run, unless it adds to an older one.
	 */
	bool may_be_late;
	/* This is NULL if the instructions are unknown. */
	const u8 *code;
	/* The body of the function's debug record, and its .eh_frame. Only a jitdump has them. */
	struct bytes lines, frames;
	/* This is NULL until an address is found in the function. */
	struct found_function *found;
};

struct jit_table {
	range_index ranges;
	/* Nothing is found then, because older code could stand in for a missing function. */
	bool out_of_memory;
	/* These are in the order in which they were read. */
	VEC(struct jit_function) functions;
	/* As in struct jit_file. */
	u64 complete_until;
	/* The last debug and unwinding records, which come before the code that they describe. */
	u64 lines_address;
	struct bytes lines, frames;
	/*
	 * Functions that say nothing of their frames are left out, unless they hide ones that do.
	 */
	bool for_unwinding;
	bool swap;
	/*
	 * The load times are not from the monotonic clock, so samples cannot be compared with them.
	 */
	bool foreign_clock;
	/* The addresses in debug records are this much higher than those of the code. */
	u32 line_bias;

	/* For a running process: its files hold no more for the samples before this time. */
	u64 read_at;
	/* How much of its map and of its dump was read, and what was kept of them. */
	u64 sizes[2], kept_size;
	VEC(const u8 *) pieces;
};

/*
 * The file's content must outlive the table. Returns false if it is damaged, but
 * keeps what it could read. A further call adds functions, which override the earlier ones.
 */
bool jit_table__load(struct jit_table *table, const struct jit_file *file);
/* Adds what the process of a live @object has written, if a sample at @time may need more. */
void jit_table__follow(struct jit_table *table, struct object *object, u64 time);
/* Returns how much of a file that is still being written is whole lines or whole records. */
u64 jit_table__whole_part(const struct jit_table *table, const struct jit_file *file);
void jit_table__release(struct jit_table *table);

/*
 * Returns the last function that was loaded at @address by @time, or NULL. A @time of 0 means the
 * last of all. The result is also NULL if the times leave it open which of two was there.
 */
struct jit_function *jit_table__find(const struct jit_table *table, u64 address, u64 time);
/* Returns false if the file and line are unknown. */
bool jit_table__line(const struct jit_table *table, const struct jit_function *function,
		     u64 address, struct bytes *file, u32 *line);
/* Returns the address at which a function's .eh_frame is meant to lie. */
static inline u64 jit_function__frames_address(const struct jit_function *function)
{
	return function->start + ((function->size + 7) & ~UINT64_C(7));
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The functions of JIT code, read from perf map files and jitdump files, which are not trusted. A
 * zeroed table is empty.
 */
#ifndef PERFSF_SYMBOL_JIT_H
#define PERFSF_SYMBOL_JIT_H

#include "util/object/companions.h"
#include "util/symbol/ranges.h"

struct jit_function {
	struct bytes name;
	u64 start;
	u64 size;
	/* The code was loaded between these times. Both are 0 if they are unknown. */
	u64 earliest_time, load_time;
	/* Only a jitdump has the next two fields. */
	const u8 *code;
	/* This is the body of the function's debug record. */
	struct bytes lines;
	/* This is NULL until an address is found in the function. */
	struct found_function *found;
};

struct jit_table {
	range_index ranges;
	/* These are in the order in which they were read. */
	VEC(struct jit_function) functions;
	/* As in struct jit_file. */
	u64 complete_until;
	bool swap;
	/*
	 * The load times are not from the monotonic clock, so samples cannot be compared with them.
	 */
	bool foreign_clock;
	/* The addresses in debug records are this much higher than those of the code. */
	u32 line_bias;
};

/*
 * The file's content must outlive the table. Returns false if it is damaged, but
 * keeps what it could read. A further call adds functions, which override the earlier ones.
 */
bool jit_table__load(struct jit_table *table, const struct jit_file *file);
void jit_table__release(struct jit_table *table);

/*
 * Returns the last function that was loaded at @address by @time, or NULL. A @time of 0 means the
 * last of all. The result is also NULL if the times leave it open which of two was there.
 */
struct jit_function *jit_table__find(const struct jit_table *table, u64 address, u64 time);
/* Returns false if the file and line are unknown. */
bool jit_table__line(const struct jit_table *table, const struct jit_function *function,
		     u64 address, const char **file, u32 *line);

#endif

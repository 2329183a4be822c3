/* SPDX-License-Identifier: GPL-2.0-only */
/* Generated code, from perf map files and jitdump. The bytes are untrusted. Zeroed is empty. */
#ifndef PERFSF_SYMBOL_JIT_H
#define PERFSF_SYMBOL_JIT_H

#include "util/symbol/ranges.h"

struct jit_function {
	struct bytes name;
	u64 start;
	u64 size;
	/* The rest is from jitdump alone. */
	u64 load_time;
	const u8 *code;
	/* The body of its debug record. */
	struct bytes lines;
	/* This is NULL until an address is found in the function. */
	struct found_function *found;
};

struct jit_table {
	range_index ranges;
	/* In order of arrival. */
	VEC(struct jit_function) functions;
	bool swap;
	/* Load times are not nanoseconds of the monotonic clock. */
	bool foreign_clock;
	/* How far the addresses in debug records lie above the code. */
	u32 line_bias;
};

/* @map and @dump may be empty, and must outlive the table. False if either is partly damaged. */
bool jit_table__load(struct jit_table *table, struct bytes map, struct bytes dump);
void jit_table__release(struct jit_table *table);

/* The last function loaded at @address by @time; for time 0, the last of all. May be NULL. */
struct jit_function *jit_table__find(const struct jit_table *table, u64 address, u64 time);
/* False where the position is unknown. */
bool jit_table__line(const struct jit_table *table, const struct jit_function *function,
		     u64 address, const char **file, u32 *line);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Go's pclntab, in the formats of Go 1.18 and of Go 1.20 and later. */
#ifndef PERFSF_RUNTIME_GO_TABLE_H
#define PERFSF_RUNTIME_GO_TABLE_H

#include "util/base/cursor.h"
#include "util/runtime/code-table.h"

struct go_table {
	struct code_table base;
	const struct image *image;
	const struct arch *arch;
	/* Go 1.20 added the line at which a function starts. */
	bool has_start_lines;
	/* The unit of distances in code. */
	u8 quantum;
	u32 nr_functions;
	/* The address that entries count from. */
	u64 text;
	/* Each of these runs to the end of its segment. @function_data is empty if not found. */
	struct bytes names, units, files, programs, functions, function_data;
};

struct go_function {
	struct code_range range;
	const char *name;
	/* The offsets of the programs that give a value for each address, or 0. */
	u32 frame_sizes, files, lines, inlined_calls;
	/* The offset of the inlined calls in the function data, or UINT32_MAX. */
	u32 inline_tree;
	u32 unit, start_line;
	bool writes_sp;
};

struct go_inlined_call {
	const char *name;
	/* The offset in the function of an instruction that has the position of the call. */
	u32 call_site;
	u32 start_line;
};

struct code_table *go_table__open(const struct image *image);

u64 go_table__entry(const struct go_table *table, u32 index);
/* Returns false if the function's record is damaged. */
bool go_table__function(const struct go_table *table, u32 index, struct go_function *function);
/* Returns the number of functions that start at or before @address. */
u32 go_table__count_before(const struct go_table *table, u64 address);
/* Runs a program. Returns -1 if it has no value for @address, and else sets *@end if given. */
s32 go_table__value(const struct go_table *table, const struct go_function *function, u32 program,
		    u64 address, u64 *end);
const char *go_table__file(const struct go_table *table, const struct go_function *function,
			   u64 address);
bool go_table__inlined_call(const struct go_table *table, const struct go_function *function,
			    s32 index, struct go_inlined_call *call);

#endif

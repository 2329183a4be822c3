/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tables that a runtime's compiler leaves in a file for the runtime's own use, and that survive
 * stripping. They are not trusted. Addresses are link-time ones, and any thread may use a table.
 */
#ifndef PERFSF_RUNTIME_CODE_TABLE_H
#define PERFSF_RUNTIME_CODE_TABLE_H

#include "arch/arch.h"
#include "util/object/image.h"

enum code_row_kind {
	/* The table does not cover the address. */
	CODE_ROW_NONE,
	CODE_ROW_FRAME,
	/* The same, but the caller was interrupted, and made no call. */
	CODE_ROW_INJECTED_CALL,
	CODE_ROW_OUTERMOST,
	/* These are in functions that change stacks, so each instruction needs a look. */
	CODE_ROW_LEAVES_CALLERS,
	CODE_ROW_SWITCHES_STACK,
	CODE_ROW_UNKNOWN,
};

struct code_row {
	enum code_row_kind kind;
	/* The row holds up to this address. */
	u64 end;
	struct code_range function;
	/* With CODE_ROW_SWITCHES_STACK, this counts from the frame pointer. */
	struct frame_shape frame;
	/* That frame is the caller's, because the function has none. */
	bool hides_caller;
};

/* A place in a function. No string is NULL. */
struct source_place {
	const char *function, *file;
	u32 line, function_line;
};

typedef void code_function_visitor(const char *name, struct code_range range, void *context);

struct code_table {
	const struct code_table_ops *ops;
};

struct code_table_ops {
	/* Returns NULL if @image has no such table. The result is freed with free(). */
	struct code_table *(*open)(const struct image *image);
	struct code_row (*find_row)(const struct code_table *table, u64 address);
	void (*for_each_function)(const struct code_table *table, code_function_visitor *visit,
				  void *context);
	/* Gives at most @max places, from the innermost inlined function outwards. */
	u32 (*find_places)(const struct code_table *table, u64 address, struct source_place *places,
			   u32 max);
	/* Returns the function whose source holds the closure at @address, or an empty range. */
	struct code_range (*find_enclosing)(const struct code_table *table, u64 address);
};

/* Returns NULL if @image is NULL or has no table. @image must outlive the result. */
struct code_table *code_table__open(const struct image *image);
/* Returns the runtime whose compiler wrote @table, or NULL if @table is. */
const struct runtime *code_table__runtime(const struct code_table *table);

#endif

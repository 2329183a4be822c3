/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The functions of one object. Its tables are built on first need, under its lock. After that, any
 * thread may search them, and takes the lock only to store a function that is found for the first
 * time.
 */
#ifndef PERFSF_SYMBOL_FUNCTIONS_H
#define PERFSF_SYMBOL_FUNCTIONS_H

#include "util/base/arena.h"
#include "util/runtime/code-table.h"
#include "util/runtime/jit-table.h"
#include "util/symbol/shared-map.h"
#include "util/symbol/symbol.h"
#include "util/symbol/table.h"

/* This is made for a function when an address is first found in it. */
struct found_function {
	struct symbol symbol;
	/* symbolizer__source() returns this when no detail is asked for. */
	struct source_frame plain_frame;
	/* Its other results are kept by address, in one map for each set of details. */
	struct shared_map sources[SOURCE_INLINES | SOURCE_LINES];
};

struct object_functions {
	struct object *object;
	struct object_set *objects;
	pthread_mutex_t lock;
	bool loaded, has_stubs, has_frames;
	/* The object has more names than those that it exports. */
	bool complete;
	/* What to add to an address to get the one in the ELF file. Only the kernel needs it. */
	u64 elf_bias;
	struct symbol_table table;
	/* The kernel uses this instead of @table. */
	struct kernel_symbols kernel;
	struct symbol_table stubs;
	struct jit_table jit;
	/* The table that a runtime's compiler left in the file, or NULL. */
	struct code_table *code_table;
	/* The unwind tables give the bounds of functions that have no symbol. */
	struct cfi_table *frames[2];
	/* Such functions are kept by their start, in many maps so that each is shallow. */
	struct shared_map *unnamed;
	/* The functions of scripts are kept by their number. */
	struct shared_map scripted;
	struct arena arena;
};

void object_functions__init(struct object_functions *functions, struct object_set *objects,
			    struct object *object);
/* Reads the symbols, unless that has been done. Call it before the functions below. */
void object_functions__load(struct object_functions *functions);
void object_functions__release(struct object_functions *functions);

/* Returns NULL if no function is known at @offset. */
struct found_function *object_functions__find(struct object_functions *functions, u64 offset,
					      u64 time);
void object_functions__for_each(struct object_functions *functions,
				void (*visit)(const struct symbol *symbol, void *context),
				void *context);

#endif

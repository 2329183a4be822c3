/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What perf-sf knows of a runtime: how to recognise it, unwind it and name its code, and what to
 * advise. A runtime fills in only the parts that it needs. Nothing outside this folder names one.
 */
#ifndef PERFSF_RUNTIME_RUNTIME_H
#define PERFSF_RUNTIME_RUNTIME_H

#include "util/base/types.h"

struct code_table_ops;
struct frame_walker_ops;
struct image;
struct interpreter_ops;

/* What the name in a JIT file says of a function that may have been compiled many times. */
struct generated_name {
	/* These two together are the name without its tier. */
	const char *prefix;
	struct bytes rest;
	/* Where it is defined. The file is empty if the name does not say. */
	struct bytes file;
	u32 line;
};

struct runtime {
	/* This is stored in pickles, so it never changes. */
	const char *name;
	/* A process has the runtime if the base name of one of its files matches such a pattern. */
	const char *const *files;
	/* What to do if its generated code has no names, or NULL if nothing helps. */
	const char *naming_remedy;
	/* A native function that stands for whatever it interprets, and what to do about that. */
	const char *interpreter_function, *interpreter_remedy;
	/* What to say if its heap passes no hook of --heap. Its code table gives it away. */
	const char *heap_warning;
	/* Without this, the instructions of its generated code are read for each frame. */
	bool keeps_frame_pointers;
	/* In the symbols of its files, dots separate packages, types and functions. */
	bool has_dotted_symbols;

	/* Reads the tables that the runtime's compiler leaves in a file. */
	const struct code_table_ops *code_table;
	/* Unwinds and names generated code by reading the running process. */
	const struct frame_walker_ops *walker;
	/* Gives the frames of its scripts. The walk itself is in script-walk.h. */
	const struct interpreter_ops *interpreter;
	/* Returns false for a name that another runtime wrote. */
	bool (*parse_name)(struct bytes name, struct generated_name *parsed);
	/* Returns the instructions of a function in a map file, if its name and size tell. */
	const u8 *(*known_code)(struct bytes name, u64 size);
};

extern const struct runtime runtime_cpython, runtime_dotnet, runtime_go, runtime_hotspot,
	runtime_luajit, runtime_v8;

/* This list ends with NULL. A set of runtimes has a bit for each index. */
extern const struct runtime *const runtimes[];

#define for_each_runtime(runtime)                                                                  \
	for (const struct runtime *const *each_ = runtimes, *runtime; (runtime = *each_); each_++)

/* Returns the set of runtimes that a mapped file shows its process to have. */
u32 runtimes__of_file(const char *path);
u32 runtime__bit(const struct runtime *runtime);
/* Tells whether any runtime in @set gives the frames of its scripts. */
bool runtimes__interpret(u32 set);
/* Returns the runtime in @set that most likely generated a process's code, or NULL. */
const struct runtime *runtimes__first(u32 set);
/* Returns NULL for a name that is not known. */
const struct runtime *runtime__find(const char *name);

/* These ask each runtime in turn. */
bool runtimes__parse_name(struct bytes name, struct generated_name *parsed);
const u8 *runtimes__known_code(struct bytes name, u64 size);
/* Returns the heap_warning of a runtime that is linked into @image, or NULL. @image may be NULL. */
const char *runtimes__heap_warning(const struct image *image);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the files, other than its image, that name an object's code. Each is looked for once. */
#ifndef PERFSF_OBJECT_COMPANIONS_H
#define PERFSF_OBJECT_COMPANIONS_H

#include "util/object/object.h"

/* Works like object__debug_image(), but also asks debuginfod if DEBUGINFOD_URLS is set. */
const struct image *object__fetch_debug_image(struct object *object);
/* Returns the image that holds the object's DWARF, and fetches it if necessary. */
const struct image *object__dwarf_image(struct object *object);
/* Returns the file that dwz moved part of that DWARF to. */
const struct image *object__dwarf_supplement(struct object *object);
/* Returns the image that is compressed in .gnu_debugdata, which holds only symbols. */
const struct image *object__mini_debug_image(struct object *object);

/*
 * The symbol by which a recording locates the kernel, with its address as object__address() gives
 * it.
 */
struct kernel_anchor {
	/* This is NULL if the recording hides the address. */
	const char *symbol;
	u64 address;
};

/* AArch64 kernels may list no _text, because it holds no code. Their _stext lies this far on. */
#define ARM64_HEAD_SIZE 0x10000

struct kernel_anchor object__kernel_anchor(const struct object *object);

struct kallsyms {
	/* The text is empty unless it is known to describe the recorded kernel or module. */
	struct bytes text;
	/* For a module, this is its start in the addresses that @text uses. */
	u64 module_start;
	/* @text may be from another boot, in which the module lay elsewhere. */
	bool module_start_is_guess;
	/* Where its stubs begin, or 0. On AArch64 they lie among its code, with no symbol. */
	u64 module_stubs;
};

struct kallsyms object__kallsyms(struct object *object);

/* The files of this many generations of forked processes name the code of the youngest. */
#define MAX_JIT_GENERATIONS 8

/* A map file or a jitdump. */
struct jit_file {
	struct bytes content;
	bool is_dump;
	/*
	 * Where @content lies in the file, and when the lines of a map were written: see
	 * file-format.md.
	 */
	u64 offset;
	struct bytes times;
	/* If the file is a parent's, this is the time of the fork, where that is known. Else 0. */
	u64 until;
	/* If it is not 0, other code may have been loaded after this time. */
	u64 complete_until;
};

/*
 * Gives one of the files that name a JIT object's code. Later files override earlier ones. Returns
 * false if @index is past the last.
 */
bool object__jit_file(struct object *object, u32 index, struct jit_file *file);

bool object_set__is_live(const struct object_set *set);
/* Returns the clock of a live set's records. */
clockid_t object_set__clock(const struct object_set *set);
/* Returns the generated code that @object's process inherited by fork, or NULL. */
struct object *object__jit_parent(struct object *object);
/*
 * For a live set. Returns up to @max bytes that follow @offset in the process's own file. Free them
 * with free().
 */
struct bytes object__read_jit_file(struct object *object, bool is_dump, u64 offset, u64 max);

/* Returns when the object's image was written, in ns since 1970, or 0 if that is unknown. */
u64 object__build_time(struct object *object);
/* Returns the size of the mapping that first described the object. */
u64 object__mapped_size(const struct object *object);
bool object_set__has_monotonic_clock(struct object_set *set);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the unwind tables of an object. */
#ifndef PERFSF_UNWIND_TABLES_H
#define PERFSF_UNWIND_TABLES_H

#include <elf.h>

#include <pthread.h>

#include "util/cfi/image.h"
#include "util/object/object.h"
#include "util/runtime/code-table.h"
#include "util/sframe/section.h"
#include "util/unwind/unwind.h"

#define MAX_PLTS 4

/* Any thread may use these tables. One that the object lacks is NULL. */
struct object_tables {
	struct object *object;
	struct diag *diag;
	/*
	 * The reason why no walk can pass through the object, or 0. With a reason, the remaining
	 * fields are not set.
	 */
	enum walk_stop unusable;
	/* This is NULL for code that has no file. */
	const struct image *image;
	const struct arch *arch;

	struct sframe *sframe;
	struct cfi_table *eh_frame;
	struct machine_code plts[MAX_PLTS];
	u32 nr_plts;
	/* The range of the start-up code at the entry point. */
	u64 entry_start, entry_end;
	struct code_table *code_table;
	/* Only generated code has this. */
	struct generated_code *generated;

	/* The remaining fields are private. */
	pthread_mutex_t lock;
	bool opened, debug_frame_opened;
	struct cfi_table *debug_frame;
	unsigned int ignored;
};

struct object_tables *unwind_tables__get(struct unwind_tables *tables, struct object *object);
/* This table may be in a separate debug file, so it is looked for only when needed. */
const struct cfi_table *object_tables__debug_frame(struct object_tables *tables);

/* The bytes of the result are empty if @image has no such table. */
struct sframe_source image__sframe_source(const struct image *image);
/* Returns the executable segment around @address, or an empty one if there is none. */
struct machine_code image__code(const struct image *image, u64 address);

static inline bool segment__is_code(const struct segment *segment)
{
	return segment->type == PT_LOAD && (segment->flags & PF_X);
}

#endif

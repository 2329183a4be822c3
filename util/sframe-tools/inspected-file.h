/* SPDX-License-Identifier: GPL-2.0-only */
/* An ELF file under inspection, with its SFrame section and the rows to classify that by. */
#ifndef PERFSF_SFRAME_TOOLS_INSPECTED_FILE_H
#define PERFSF_SFRAME_TOOLS_INSPECTED_FILE_H

#include "util/unwind/lookup.h"

struct inspected_file {
	struct object *object;
	const struct image *image;
	/* Its tables as a walk has them, but for SFrame. */
	struct object_tables *dwarf;
	/* NULL until it is read. */
	struct sframe *sframe;

	/* Private. */
	struct unwind_tables *tables;
	u8 *relocated;
};

/* Errors here and in the functions that take a input do not name the file. */
struct inspected_file *inspected_file__new(struct object *object, GError **err);
void inspected_file__free(struct inspected_file *input);
DEFINE_AUTO(inspected_file)

/* A file without the section gets one that has no tables. */
bool inspected_file__read_sframe(struct inspected_file *input, GError **err);
bool inspected_file__need_sframe(struct inspected_file *input, GError **err);
/* Fails unless the file is linked and has .eh_frame. */
bool inspected_file__need_eh_frame(const struct inspected_file *input, GError **err);

/* Any may be NULL. */
struct sframe_visitor {
	void (*table)(const struct sframe_table *table, void *context);
	void (*function)(const struct sframe_function *function, u32 index, void *context);
	void (*row)(const struct sframe_function *function, const struct sframe_row *row,
		    void *context);
};

/* Decodes all of the section in its own order, and fails at the first damage. */
bool sframe__visit(const struct sframe *sframe, const struct sframe_visitor *visitor, void *context,
		   GError **err);

/* A stretch of code with one true row: from the PLT's instructions, or else from .eh_frame. */
struct reference_range {
	u64 start, end;
	/* The function's or the PLT's start. */
	u64 function;
	/* NULL where there is none. */
	const struct cfi_row *row;
	bool key_b, damaged;
};

/* Covers the executable segments in ascending order. False if @visit said so. */
bool inspected_file__for_each_range(const struct inspected_file *input,
				    bool (*visit)(const struct reference_range *range,
						  void *context),
				    void *context);

#endif

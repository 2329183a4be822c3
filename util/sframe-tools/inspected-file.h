/* SPDX-License-Identifier: GPL-2.0-only */
/* An ELF file with its SFrame section, and the reference rows to check that section against. */
#ifndef PERFSF_SFRAME_TOOLS_INSPECTED_FILE_H
#define PERFSF_SFRAME_TOOLS_INSPECTED_FILE_H

#include "util/unwind/lookup.h"

struct inspected_file {
	struct object *object;
	const struct image *image;
	/* The tables that a walk would use, except SFrame. */
	struct object_tables *dwarf;
	/* This is NULL until the section is read. */
	struct sframe *sframe;

	/* The remaining fields are private. */
	struct unwind_tables *tables;
	u8 *relocated;
};

/* The errors of the inspected_file__ functions do not name the file. */
struct inspected_file *inspected_file__new(struct object *object, GError **err);
void inspected_file__free(struct inspected_file *input);
DEFINE_AUTO(inspected_file)

/* If the file has no such section, @sframe is set to one without tables. */
bool inspected_file__read_sframe(struct inspected_file *input, GError **err);
bool inspected_file__need_sframe(struct inspected_file *input, GError **err);
/* Fails unless the file is linked and has .eh_frame. */
bool inspected_file__need_eh_frame(const struct inspected_file *input, GError **err);

/* Any of the callbacks may be NULL. */
struct sframe_visitor {
	void (*table)(const struct sframe_table *table, void *context);
	void (*function)(const struct sframe_function *function, u32 index, void *context);
	void (*row)(const struct sframe_function *function, const struct sframe_row *row,
		    void *context);
};

/* Decodes the whole section in file order, and fails at the first damage. */
bool sframe__visit(const struct sframe *sframe, const struct sframe_visitor *visitor, void *context,
		   GError **err);

/* A range of code with one reference row, from the PLT's instructions or else from .eh_frame. */
struct reference_range {
	u64 start, end;
	/* The function's or the PLT's start. */
	u64 function;
	/* This is NULL if the range has no row. */
	const struct cfi_row *row;
	bool key_b, damaged;
};

/* Visits the ranges of the executable segments in ascending order, until @visit returns false. */
bool inspected_file__for_each_range(const struct inspected_file *input,
				    bool (*visit)(const struct reference_range *range,
						  void *context),
				    void *context);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* An ELF file under inspection, with its SFrame section and the rows to judge that by. */
#ifndef PERFSF_SFRAME_TOOLS_SUBJECT_H
#define PERFSF_SFRAME_TOOLS_SUBJECT_H

#include "util/unwind/lookup.h"

struct subject {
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

/* Errors here and in the functions that take a subject do not name the file. */
struct subject *subject__new(struct object *object, GError **err);
void subject__free(struct subject *subject);
DEFINE_AUTO(subject)

/* A file without the section gets one that has no tables. */
bool subject__read_sframe(struct subject *subject, GError **err);
bool subject__need_sframe(struct subject *subject, GError **err);
/* Fails unless the file is linked and has .eh_frame. */
bool subject__need_eh_frame(const struct subject *subject, GError **err);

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
struct true_range {
	u64 start, end;
	/* The function's or the PLT's start. */
	u64 function;
	/* NULL where there is none. */
	const struct cfi_row *row;
	bool key_b, damaged;
};

/* Covers the executable segments in ascending order. False if @visit said so. */
bool subject__for_each_range(const struct subject *subject,
			     bool (*visit)(const struct true_range *range, void *context),
			     void *context);

#endif

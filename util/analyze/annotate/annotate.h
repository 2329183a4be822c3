/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The cost of one function by source line and by instruction, as rows to show. It works on any
 * profile: what cannot be found (the binary, the source, addresses) is left out, with a note.
 */
#ifndef PERFSF_ANALYZE_ANNOTATE_ANNOTATE_H
#define PERFSF_ANALYZE_ANNOTATE_ANNOTATE_H

#include "util/sample/options.h"
#include "util/profile/profile.h"

enum annotation_row_kind {
	/* The path of the file that the lines below it are in. */
	ANNOTATION_FILE,
	ANNOTATION_SOURCE,
	ANNOTATION_INSTRUCTION,
	/* Lines that were left out. */
	ANNOTATION_GAP,
};

struct annotation_row {
	enum annotation_row_kind kind;
	/* Printable, with tabs expanded. Empty for a line whose source is missing. */
	const char *text;
	const char *file;
	u32 line;
	u64 address;
	/* Spent here, and here or in what is called from here. In the metric's unit. */
	u64 self;
	u64 inclusive;
	/* This is the cost of the code here. It equals @self, except in an inlined function. */
	u64 innermost;
	/* The costliest function called from here, or NO_ID. */
	u32 callee;
	/* For a jump within the function, the index of its target's row; else NO_ID. */
	u32 jump_row;
};

typedef VEC(struct annotation_row) annotation_rows;

struct annotation {
	u32 function;
	u64 self;
	u64 inclusive;
	/* By line: the function's own file first, then those of code inlined into it. */
	annotation_rows lines;
	/* By address. Source rows, which have no cost here, head the instructions made from them.
	 */
	annotation_rows instructions;
	/* Printable warnings: source newer than the build, source or binary not found. */
	VEC(const char *) notes;

	/* Private. */
	struct arena arena;
};

struct annotate_options {
	const struct read_options *read;
	/* NULL-terminated or NULL: OLD=NEW, for sources that have moved. */
	const char *const *prefix_maps;
};

struct annotator;

/* The arguments' targets must outlive it. The profile need not have been loaded with lines. */
struct annotator *annotator__new(struct profile *profile, const struct annotate_options *options);
void annotator__free(struct annotator *annotator);
DEFINE_AUTO(annotator)

/* @function may be an inlined one. Fails only when memory runs out. */
struct annotation *annotator__annotate(struct annotator *annotator, u32 function, u32 metric,
				       GError **err);
void annotation__free(struct annotation *annotation);
DEFINE_AUTO(annotation)

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gives the cost of one function by source line and by instruction, as rows to show. It works on
 * any profile. If the binary, the source or the addresses are missing, a note says so.
 */
#ifndef PERFSF_ANALYZE_ANNOTATE_ANNOTATE_H
#define PERFSF_ANALYZE_ANNOTATE_ANNOTATE_H

#include "util/sample/options.h"
#include "util/profile/profile.h"
#include "util/symbol/source-files.h"

enum annotation_row_kind {
	/* The row has the path of the file that the following lines are in. */
	ANNOTATION_FILE,
	ANNOTATION_SOURCE,
	ANNOTATION_INSTRUCTION,
	/* The row stands for lines that were left out. */
	ANNOTATION_GAP,
};

struct annotation_row {
	enum annotation_row_kind kind;
	/* The text is printable and has its tabs expanded. It is empty if the source is missing. */
	const char *text;
	const char *file;
	u32 line;
	u64 address;
	/* Costs are in the metric's unit. @inclusive adds the cost of what is called from here. */
	u64 self;
	u64 inclusive;
	/* This is the cost of the code here. It equals @self, except in an inlined function. */
	u64 innermost;
	/* This is the costliest function that is called from here, or NO_ID. */
	u32 callee;
	/*
	 * For a jump within the function, this is the index of the target's row. Otherwise it is
	 * NO_ID.
	 */
	u32 jump_row;
};

typedef VEC(struct annotation_row) annotation_rows;

struct annotation {
	u32 function;
	u64 self;
	u64 inclusive;
	/*
	 * The lines of the function's own file come first, and then those of code inlined into it.
	 */
	annotation_rows lines;
	/*
	 * Instructions are in address order. Each run of them follows its source line, which has no
	 * cost in this list.
	 */
	annotation_rows instructions;
	/*
	 * These are printable warnings, such as that the source is missing or is newer than the
	 * build.
	 */
	VEC(const char *) notes;

	/* This field is private. */
	struct arena arena;
};

struct annotate_options {
	const struct read_options *read;
	/*
	 * Each item is OLD=NEW, for sources that have moved. The list ends with NULL, or is NULL.
	 */
	const char *const *prefix_maps;
	bool intel_syntax;
};

struct annotator;

/*
 * The profile and what @options points to must outlive the annotator. The profile need not have
 * been loaded with lines.
 */
struct annotator *annotator__new(struct profile *profile, const struct annotate_options *options);
void annotator__free(struct annotator *annotator);
DEFINE_AUTO(annotator)

/* @function may be an inlined one. This fails only when memory runs out. */
struct annotation *annotator__annotate(struct annotator *annotator, u32 function, u32 metric,
				       GError **err);
void annotation__free(struct annotation *annotation);
DEFINE_AUTO(annotation)

/*
 * Says that @file, which was looked for as @path, is missing or may have changed, or returns NULL.
 * @object was built from it, and may be NULL. Free the result with g_free().
 */
char *source_file__warning(const struct source_file *file, const char *path, struct object *object,
			   const struct profile *profile);

#endif

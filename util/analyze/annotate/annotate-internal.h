/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Declares what the steps of an annotation share. The costs are counted first, and then listed by
 * line and by instruction.
 */
#ifndef PERFSF_ANALYZE_ANNOTATE_ANNOTATE_INTERNAL_H
#define PERFSF_ANALYZE_ANNOTATE_ANNOTATE_INTERNAL_H

#include "util/symbol/source-files.h"
#include "util/analyze/annotate/annotate.h"
#include "util/analyze/annotate/function-index.h"
#include "util/symbol/symbol.h"

struct set_symbolizer {
	struct object_set *set;

	struct symbolizer *symbolizer;
};

struct annotator {
	struct profile *profile;
	/* This is for the metric that was last annotated. */
	struct function_index *index;
	const struct read_options *read;
	bool intel_syntax;
	/* A merged profile has a set of objects for each of its inputs. */
	INTERN(struct set_symbolizer) symbolizers;
	struct source_files *files;
	struct string_pool paths;
};

/* This is the cost of one source line or of one address. */
struct position_cost {
	/* The path is a string of annotator.paths. It is NULL if @number is an address. */
	const char *file;
	u64 number;

	u64 self;
	u64 inclusive;
	u64 innermost;
	u64 callee_cost;
	u32 callee;
	/* Nodes before this one lie within a node that @inclusive has already counted. */
	u32 counted_until;
};

struct position_call {
	u32 position;
	u32 callee;

	u64 cost;
};

struct annotating {
	struct annotator *annotator;
	struct annotation *result;
	const struct function *function;
	const struct metric *metric;
	/* This is NULL if the profile names no object file for the function. */
	struct object *object;
	struct symbolizer *symbolizer;
	INTERN(struct position_cost) positions;
	INTERN(struct position_call) calls;
	GString *text;
	bool out_of_memory;
};

/* Counts the cost of each line and address, and the function's totals. */
bool annotating__count(struct annotating *work, GError **err);
void annotating__list_lines(struct annotating *work);
void annotating__list_instructions(struct annotating *work);

const char *annotating__path(struct annotating *work, const char *path);
struct source_frames annotating__source_at(struct annotating *work, u64 address);
/* Appends @row with the text in work->text, and then empties work->text. */
void annotating__add_row(struct annotating *work, annotation_rows *rows, struct annotation_row row);
/* Appends a source line. A row with the file's path comes first if the file has changed. */
void annotating__add_line(struct annotating *work, annotation_rows *rows, const char **current_file,
			  const struct position_cost *line);
void annotating__note(struct annotating *work, const char *format, ...) __printf(2, 3);

#endif

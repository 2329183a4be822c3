/* SPDX-License-Identifier: GPL-2.0-only */
/* What the steps of an annotation share: costs first, then rows by line and by instruction. */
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
	/* A merged profile has a set of objects for each of its inputs. */
	INTERN(struct set_symbolizer) symbolizers;
	struct source_files *files;
	struct string_pool paths;
};

/* A line, or else an address. */
struct position_cost {
	/* In annotator.paths; NULL for an address. */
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
	u32 spot;
	u32 callee;

	u64 cost;
};

struct annotating {
	struct annotator *annotator;
	struct annotation *result;
	const struct function *function;
	const struct metric *metric;
	/* NULL where the profile names no file for the function. */
	struct object *object;
	struct symbolizer *symbolizer;
	INTERN(struct position_cost) spots;
	INTERN(struct position_call) calls;
	GString *text;
	bool out_of_memory;
};

/* Fills the spots and the totals. */
bool annotating__count(struct annotating *work, GError **err);
void annotating__list_lines(struct annotating *work);
void annotating__list_instructions(struct annotating *work);

const char *annotating__path(struct annotating *work, const char *path);
struct source_frames annotating__source_at(struct annotating *work, u64 address);
/* Takes the row's text from work->text, and empties that. */
void annotating__add_row(struct annotating *work, annotation_rows *rows, struct annotation_row row);
/* Heads it by the file's path, if the rows so far end in another file. */
void annotating__add_line(struct annotating *work, annotation_rows *rows, const char **current_file,
			  const struct position_cost *line);
void annotating__note(struct annotating *work, const char *format, ...) __printf(2, 3);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of source files, by the paths that debug information gives them. */
#ifndef PERFSF_ANALYZE_ANNOTATE_SOURCES_H
#define PERFSF_ANALYZE_ANNOTATE_SOURCES_H

#include "util/base/vec.h"

struct source_file {
	/* Where it was found; NULL if it was not. */
	char *path;
	/* In ns since 1970. */
	u64 modified;
	struct bytes text;
	VEC(size_t) line_starts;
};

struct source_files;

/* Both may be NULL, and must outlive the result. @prefix_maps is a NULL-terminated list of OLD=NEW.
 */
struct source_files *source_files__new(const char *const *prefix_maps, const char *symfs);
void source_files__free(struct source_files *files);
DEFINE_AUTO(source_files)

/* Never NULL. */
const struct source_file *source_files__get(struct source_files *files, const char *path);
/* Appends the line as printable text with tabs expanded; nothing if there is no such line. */
void source_file__append_line(const struct source_file *file, u32 line, GString *out);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding source files by the paths that debug information gives them. */
#ifndef PERFSF_SYMBOL_SOURCE_FILES_H
#define PERFSF_SYMBOL_SOURCE_FILES_H

#include "util/symbol/source-text.h"

struct source_file {
	/* Both are NULL if it was not found. */
	char *path;
	struct source_text *text;
};

struct source_files;

/* Both may be NULL, and must outlive the result. @prefix_maps is a NULL-terminated list of OLD=NEW.
 */
struct source_files *source_files__new(const char *const *prefix_maps, const char *symfs);
void source_files__free(struct source_files *files);
DEFINE_AUTO(source_files)

/* Never NULL. */
const struct source_file *source_files__get(struct source_files *files, const char *path);

#endif

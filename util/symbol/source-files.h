/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds source files by the paths in debug information. */
#ifndef PERFSF_SYMBOL_SOURCE_FILES_H
#define PERFSF_SYMBOL_SOURCE_FILES_H

#include "util/symbol/source-text.h"

struct source_file {
	/* Both are NULL if the file was not found. */
	char *path;
	struct source_text *text;
};

struct source_files;

/*
 * @prefix_maps is a NULL-terminated list of OLD=NEW. Both arguments may be NULL, and must outlive
 * the result.
 */
struct source_files *source_files__new(const char *const *prefix_maps, const char *symfs);
void source_files__free(struct source_files *files);
DEFINE_AUTO(source_files)

/* Never returns NULL. */
const struct source_file *source_files__get(struct source_files *files, const char *path);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives access to the lines of a source file. */
#ifndef PERFSF_SYMBOL_SOURCE_TEXT_H
#define PERFSF_SYMBOL_SOURCE_TEXT_H

#include "util/base/error.h"
#include "util/base/vec.h"

struct source_text {
	struct bytes bytes;
	/* The offset at which each line starts. */
	VEC(size_t) lines;
	/* In ns since 1970. */
	u64 modified;
};

struct source_text *source_text__open(const char *path, GError **err);
void source_text__free(struct source_text *source);
DEFINE_AUTO(source_text)

/* Returns a line without its newline. Lines count from 1. The data is NULL for a missing line. */
struct bytes source_text__bytes(const struct source_text *source, u32 line);
/* Returns a line as printable text with tabs expanded, or "" if missing. Free it with g_free(). */
char *source_text__line(const struct source_text *source, u32 line);

#endif

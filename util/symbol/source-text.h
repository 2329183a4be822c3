/* SPDX-License-Identifier: GPL-2.0-only */
/* A source file, by line. */
#ifndef PERFSF_SYMBOL_SOURCE_TEXT_H
#define PERFSF_SYMBOL_SOURCE_TEXT_H

#include "util/base/error.h"
#include "util/base/vec.h"

struct source_text {
	struct bytes bytes;
	/* Where each line starts. */
	VEC(size_t) lines;
	/* Seconds since 1970. */
	s64 modified;
};

struct source_text *source_text__open(const char *path, GError **err);
void source_text__free(struct source_text *source);
DEFINE_AUTO(source_text)

/* A line without its end, counted from 1. Data is NULL where there is no such line. */
struct bytes source_text__bytes(const struct source_text *source, u32 line);
/* The same, printable and with tabs expanded; "" past the end. Free with g_free(). */
char *source_text__line(const struct source_text *source, u32 line);

#endif

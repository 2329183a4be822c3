/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names and paths in a profile are arbitrary bytes. Before they reach a terminal or a line-based
 * format, control characters and invalid UTF-8 become visible \xNN escapes.
 */
#ifndef PERFSF_BASE_TEXT_H
#define PERFSF_BASE_TEXT_H

#include "util/base/types.h"

void text__append_printable(GString *out, const char *text);
/* Free the result with g_free(). */
char *text__printable(const char *text);

/* The part of @path after the last slash. */
const char *text__base_name(const char *path);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Text from an input can hold any bytes. Before it reaches a terminal or a line-based format, these
 * functions turn control characters and invalid UTF-8 into visible \xNN escapes.
 */
#ifndef PERFSF_BASE_TEXT_H
#define PERFSF_BASE_TEXT_H

#include "util/base/types.h"

void text__append_printable(GString *out, const char *text);
/* Free the result with g_free(). */
char *text__printable(const char *text);

/* Returns the part of @path after the last slash. */
const char *text__base_name(const char *path);

#endif

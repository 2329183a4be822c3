/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads lines of text, such as kallsyms, without copying. The text need not end with a NUL. */
#ifndef PERFSF_BASE_SCAN_H
#define PERFSF_BASE_SCAN_H

#include "util/base/cursor.h"

/* Returns a cursor over @text that starts after any byte order mark. */
static inline struct cursor scan__start(struct bytes text)
{
	struct cursor cursor = cursor__make(text.data, text.data ? text.size : 0, false);

	if (cursor__left(&cursor) >= 3 && !memcmp(cursor.at, "\xef\xbb\xbf", 3))
		cursor__take(&cursor, 3);
	return cursor;
}

/* Returns the next line, without trailing white space. */
static inline struct cursor scan__line(struct cursor *text)
{
	const u8 *newline = memchr(text->at, '\n', cursor__left(text));
	struct cursor line = cursor__split(text, (newline ? newline + 1 : text->end) - text->at);

	while (line.end > line.at && g_ascii_isspace(line.end[-1]))
		line.end--;
	return line;
}

static inline void scan__spaces(struct cursor *line)
{
	while (line->at < line->end && g_ascii_isspace(*line->at))
		line->at++;
}

/* Reads a hexadecimal number and the space after it. Anything else sets the cursor's overrun. */
static inline u64 scan__hex(struct cursor *line)
{
	const u8 *start;
	u64 number = 0;

	scan__spaces(line);
	if (cursor__left(line) > 2 && line->at[0] == '0' && (line->at[1] | 0x20) == 'x')
		line->at += 2;
	for (start = line->at; line->at < line->end && g_ascii_isxdigit(*line->at); line->at++)
		number = number << 4 | ((*line->at & 0xf) + (*line->at >> 6) * 9);
	if (line->at == start || !g_ascii_isspace(cursor__u8(line)))
		line->overrun = true;
	scan__spaces(line);
	return number;
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/text.h"

#include <string.h>

/* Returns the length of the character at @text if it is printable, and otherwise 0. */
static size_t printable_length(const char *text)
{
	gunichar c = g_utf8_get_char_validated(text, -1);

	if (c >= (gunichar)-2 || g_unichar_iscntrl(c))
		return 0;
	switch (g_unichar_type(c)) {
	case G_UNICODE_FORMAT: /* These can reverse the direction of a line. */
	case G_UNICODE_LINE_SEPARATOR:
	case G_UNICODE_PARAGRAPH_SEPARATOR:
		return 0;
	default:
		return g_utf8_next_char(text) - text;
	}
}

void text__append_printable(GString *out, const char *text)
{
	while (*text) {
		size_t length = 0;

		while (text[length] >= ' ' && text[length] <= '~')
			length++;
		if (!length)
			length = printable_length(text);
		if (length)
			g_string_append_len(out, text, length);
		else
			g_string_append_printf(out, "\\x%02x", (u8)*text);
		text += MAX(length, 1);
	}
}

char *text__printable(const char *text)
{
	GString *out = g_string_new(NULL);

	text__append_printable(out, text);
	return g_string_free(out, FALSE);
}

const char *text__base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

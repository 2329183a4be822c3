// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/table-printer.h"

#include "util/ui/colour.h"

#define ELLIPSIS "..."

/* Returns the width of the character at *@at, and moves past it. A colour has none. */
static int take_character(const char **at)
{
	const char *start = *at;

	if (*start == '\033') {
		*at = strchr(start, 'm') + 1;
		return 0;
	}
	*at = g_utf8_next_char(start);
	return (u8)*start < 0x80 ? 1 : 1 + g_unichar_iswide(g_utf8_get_char(start));
}

int text__width(const char *text)
{
	int width = 0;

	while (*text)
		width += take_character(&text);
	return width;
}

void text__cut(GString *text, int width, bool marks_the_cut)
{
	const char *mark = marks_the_cut && width > (int)strlen(ELLIPSIS) ? ELLIPSIS : "";
	const char *end = text->str;

	if (text__width(text->str) <= width)
		return;
	width -= (int)strlen(mark);
	for (const char *next = end; (width -= take_character(&next)) >= 0;)
		end = next;
	g_string_append(g_string_truncate(text, end - text->str), mark);
}

void table_printer__end_line(struct table_printer *printer)
{
	if (printer->out && printer->options->max_width)
		text__cut(printer->line, (int)printer->options->max_width, true);
	g_string_append_c(printer->line, '\n');
	if (printer->out)
		fwrite(printer->line->str, 1, printer->line->len, printer->out);
	g_string_truncate(printer->line, 0);
	printer->nr_lines++;
}

void table_printer__append_percent(struct table_printer *printer, int width, double percent)
{
	const char *colour = printer->options->colour ? colour_of_percent(percent) : "";

	g_string_append_printf(printer->line, "%s%*.2f%%%s", colour, MAX(width - 1, 0), percent,
			       *colour ? COLOUR_PLAIN : "");
}

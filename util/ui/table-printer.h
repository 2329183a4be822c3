/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints or only counts the lines of a text report, and cuts them to the terminal's width. */
#ifndef PERFSF_UI_TABLE_PRINTER_H
#define PERFSF_UI_TABLE_PRINTER_H

#include "util/ui/text.h"

struct table_printer {
	/* If this is NULL, lines are only counted. */
	FILE *out;
	const struct report_table *table;
	const struct text_options *options;
	/* The keys are of the kind that the options name. This is NULL if no trees are drawn. */
	const struct keys *keys;
	GString *line;
	u64 nr_lines;
	/* Drawing stops once there are this many lines. */
	u64 max_lines;
};

/* These count the columns of a terminal. The text is printable, but may have colours. */
int text__width(const char *text);
void text__cut(GString *text, int width, bool marks_the_cut);

/* Ends printer->line, and starts the next. */
void table_printer__end_line(struct table_printer *printer);
/*
 * The percentage is right-aligned in @width, and coloured by its size if the options ask for that.
 */
void table_printer__append_percent(struct table_printer *printer, int width, double percent);

#endif

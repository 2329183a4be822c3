// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/query-output.h"

#include "util/base/json.h"
#include "util/base/text.h"
#include "util/sample/spelling.h"

/* Text is always quoted. An apostrophe keeps a spreadsheet from taking a name for a formula. */
static void print_csv_text(const char *text, FILE *out)
{
	fputs(*text && strchr("=+-@", *text) ? "\"'" : "\"", out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputc('"', out);
}

/* Returns the printable text of a known cell, which stays in @buffer until the next call. */
static const char *cell_text(const struct query_answer *answer, const struct query_cell *cell,
			     GString *buffer)
{
	g_string_truncate(buffer, 0);
	if (cell->kind == CELL_TEXT)
		text__append_printable(buffer, cell->text);
	else if (cell->kind == CELL_FUNCTION)
		function__append_name(buffer, answer->profile, cell->number);
	else
		g_string_printf(buffer, cell->kind == CELL_COUNT ? "%" PRIu64 : "%#" PRIx64,
				cell->number);
	return buffer->str;
}

static void print_table(const struct query_answer *answer, bool csv, GString *buffer, FILE *out)
{
	const char *const *columns = answer->columns;
	size_t index = 0;

	for (size_t i = 0; csv && columns[i]; i++)
		fprintf(out, "%s%c", columns[i], columns[i + 1] ? ',' : '\n');
	vec__for_each(cell, &answer->cells) {
		if (cell->kind == CELL_UNKNOWN)
			fputs(csv ? "" : "-", out);
		else if (csv && cell->kind != CELL_COUNT)
			print_csv_text(cell_text(answer, cell, buffer), out);
		else
			fputs(cell_text(answer, cell, buffer), out);
		index = columns[index + 1] ? index + 1 : 0;
		fputc(!index ? '\n' : csv ? ',' : '\t', out);
	}
}

static void print_json(const struct query_answer *answer, GString *buffer, FILE *out)
{
	struct json_writer json = { out, .indent = 1 };

	json__begin_array(&json, NULL);
	for (u32 next = 0; next < answer->cells.nr;) {
		json__begin_object(&json, NULL);
		for (const char *const *name = answer->columns; *name; name++) {
			const struct query_cell *cell = &answer->cells.at[next++];

			if (cell->kind == CELL_COUNT)
				json__count(&json, *name, cell->number);
			else if (cell->kind == CELL_UNKNOWN)
				json__text(&json, *name, NULL);
			else
				json__text(&json, *name, cell_text(answer, cell, buffer));
		}
		json__end_object(&json);
	}
	json__end_array(&json);
}

void query_answer__print(const struct query_answer *answer, enum answer_format format, FILE *out)
{
	g_autoptr(GString) buffer = g_string_new(NULL);

	if (format == ANSWER_JSON)
		print_json(answer, buffer, out);
	else
		print_table(answer, format == ANSWER_CSV, buffer, out);
}

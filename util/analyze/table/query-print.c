// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/table/query.h"

/* Always quoted. An apostrophe keeps a spreadsheet from taking a name for a formula. */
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

static void print_cell(const json_t *value, bool csv, FILE *out)
{
	if (json_is_integer(value))
		fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
	else if (json_is_real(value))
		fprintf(out, "%.0f", json_real_value(value));
	else if (!json_is_string(value))
		fputs(csv ? "" : "-", out);
	else if (csv)
		print_csv_text(json_string_value(value), out);
	else
		fputs(json_string_value(value), out);
}

bool answer__print(const struct answer *answer, enum answer_format format, FILE *out, GError **err)
{
	const char *const *columns = answer->columns;
	bool csv = format == ANSWER_CSV;

	if (format == ANSWER_JSON)
		return json__write(json_incref(answer->rows), out, JSON_INDENT(1), err);
	for (size_t i = 0; csv && columns[i]; i++)
		fprintf(out, "%s%c", columns[i], columns[i + 1] ? ',' : '\n');
	for (size_t row = 0; row < json_array_size(answer->rows); row++) {
		for (size_t i = 0; columns[i]; i++) {
			print_cell(json_object_get(json_array_get(answer->rows, row), columns[i]),
				   csv, out);
			fputc(!columns[i + 1] ? '\n' : csv ? ',' : '\t', out);
		}
	}
	return true;
}

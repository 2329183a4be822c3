// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/annotation.h"

#include "util/analyze/select/slice.h"
#include "util/base/json.h"
#include "util/base/text.h"
#include "util/ui/amount.h"
#include "util/ui/colour.h"

struct annotation_printer {
	const struct annotation *annotation;
	const struct annotation_view *view;
	FILE *out;
	GString *line;
	int cost_width;
	int place_width;
};

static void end_line(struct annotation_printer *printer)
{
	fprintf(printer->out, "%s\n", g_strchomp(printer->line->str));
	g_string_truncate(printer->line, 0);
}

static void set_style(struct annotation_printer *printer, const char *style)
{
	if (printer->view->colour)
		g_string_append(printer->line, style);
}

static void append_cost(struct annotation_printer *printer, u64 cost)
{
	double percent = percent_of(cost, printer->annotation->inclusive);

	set_style(printer, colour_of_percent(percent));
	if (!cost)
		g_string_append_printf(printer->line, "%*s ", printer->cost_width, "");
	else if (printer->view->absolute)
		g_string_append_printf(printer->line, "%*" PRIu64 " ", printer->cost_width, cost);
	else
		g_string_append_printf(printer->line, "%*.2f%% ", printer->cost_width - 1, percent);
	set_style(printer, COLOUR_PLAIN);
}

/*
 * The callee is left out if the row's text names it, or if it has little of the cost, as an
 * interrupt does.
 */
static void append_callee(struct annotation_printer *printer, const struct annotation_row *row)
{
	if (row->callee == NO_ID || row->innermost > row->inclusive / 2 ||
	    (row->kind == ANNOTATION_INSTRUCTION && g_str_has_suffix(row->text, ">")))
		return;
	g_string_append(printer->line, "  => ");
	function__append_name(printer->line, printer->view->profile, row->callee);
}

static void append_place(struct annotation_printer *printer, const struct annotation_row *row,
			 u32 index)
{
	const char *jump = row->jump_row == NO_ID ? " " : row->jump_row > index ? "v" : "^";

	if (row->kind == ANNOTATION_INSTRUCTION)
		g_string_append_printf(printer->line, " %*" PRIx64 " %s   ", printer->place_width,
				       row->address, jump);
	else if (row->kind == ANNOTATION_SOURCE)
		g_string_append_printf(printer->line, " %*u | ", printer->place_width, row->line);
	else if (row->kind == ANNOTATION_GAP)
		g_string_append_printf(printer->line, " %*s", printer->place_width, "...");
	else
		g_string_append(printer->line, " -- ");
}

static bool is_warm(const struct annotation_printer *printer, const struct annotation_row *row)
{
	return row->line &&
	       percent_of(row->innermost, printer->annotation->inclusive) >= WARM_PERCENT;
}

static void append_source_line(struct annotation_printer *printer, const struct annotation_row *row)
{
	text__append_printable(printer->line, text__base_name(row->file ?: ""));
	g_string_append_printf(printer->line, ":%u", row->line);
}

static int compare_hottest_first(const void *a, const void *b)
{
	const struct annotation_row *const *left = a, *const *right = b;

	return COMPARE((*right)->innermost, (*left)->innermost);
}

static void print_hot_lines(struct annotation_printer *printer)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();

	vec__for_each(row, &printer->annotation->lines)
		if (row->kind == ANNOTATION_SOURCE && is_warm(printer, row))
			g_ptr_array_add(rows, row);
	g_ptr_array_sort(rows, compare_hottest_first);
	if (rows->len)
		fprintf(printer->out, "\n%*s  Hottest lines\n", printer->cost_width, "Cost");
	for (guint i = 0; i < rows->len; i++) {
		const struct annotation_row *row = rows->pdata[i];

		append_cost(printer, row->innermost);
		g_string_append_c(printer->line, ' ');
		append_source_line(printer, row);
		end_line(printer);
	}
}

static void print_row(struct annotation_printer *printer, const struct annotation_row *row,
		      u32 index)
{
	append_cost(printer, row->self);
	append_cost(printer, row->inclusive);
	append_place(printer, row, index);
	set_style(printer, row->kind == ANNOTATION_FILE ? COLOUR_BOLD : "");
	g_string_append(printer->line, row->text);
	set_style(printer, COLOUR_PLAIN);
	append_callee(printer, row);
	if (printer->view->hot_lines && row->kind == ANNOTATION_INSTRUCTION &&
	    is_warm(printer, row)) {
		g_string_append(printer->line, "  // ");
		append_source_line(printer, row);
	}
	end_line(printer);
}

static void print_rows(struct annotation_printer *printer, const annotation_rows *rows,
		       const char *heading)
{
	if (!rows->nr)
		return;
	printer->place_width = strlen(heading);
	vec__for_each(row, rows)
		printer->place_width =
			MAX(printer->place_width, MAX(snprintf(NULL, 0, "%" PRIx64, row->address),
						      snprintf(NULL, 0, "%u", row->line)));
	fprintf(printer->out, "\n%*s %*s  %*s\n", printer->cost_width, "Self", printer->cost_width,
		"Children", printer->place_width, heading);
	for (u32 i = 0; i < rows->nr; i++)
		if (!printer->view->no_source || rows->at[i].kind == ANNOTATION_INSTRUCTION ||
		    rows->at[i].kind == ANNOTATION_GAP)
			print_row(printer, &rows->at[i], i);
}

static void append_total(struct annotation_printer *printer, const char *label, u64 cost)
{
	const struct metric *metric = printer->view->metric;

	g_string_append_printf(printer->line, "%s %s (%.2f%% of all)", label,
			       amount_of((double)cost, metric->unit).text,
			       percent_of(cost, metric->total_value));
}

static void print_heading(struct annotation_printer *printer)
{
	const struct annotation *annotation = printer->annotation;
	const struct profile *profile = printer->view->profile;

	g_string_append(printer->line, "# ");
	set_style(printer, COLOUR_BOLD);
	function__append_name(printer->line, profile, annotation->function);
	set_style(printer, COLOUR_PLAIN);
	g_string_append(printer->line, " in ");
	text__append_printable(
		printer->line,
		profile->dsos.at[profile->functions.at[annotation->function].dso].name);
	end_line(printer);
	g_string_append(printer->line, "# ");
	text__append_printable(printer->line, printer->view->metric->name);
	append_total(printer, ": self", annotation->self);
	append_total(printer, ", with children", annotation->inclusive);
	end_line(printer);
	if (profile__property(profile, PROPERTY_FRAMES))
		fputs("# " MIXED_FRAMES_NOTE "\n", printer->out);
	vec__for_each(note, &annotation->notes)
		fprintf(printer->out, "# Warning: %s\n", *note);
}

static void print_text(const struct annotation *annotation, const struct annotation_view *view,
		       FILE *out)
{
	g_autoptr(GString) line = g_string_new(NULL);
	struct annotation_printer printer = { annotation, view, out, line, strlen("Children") };

	if (view->absolute)
		printer.cost_width = MAX(printer.cost_width,
					 snprintf(NULL, 0, "%" PRIu64, annotation->inclusive));
	print_heading(&printer);
	if (view->hot_lines)
		print_hot_lines(&printer);
	if (!view->no_source)
		print_rows(&printer, &annotation->lines, "Line");
	if (!view->no_instructions)
		print_rows(&printer, &annotation->instructions, "Address");
}

static void write_row(struct json_writer *json, const struct annotation_row *row,
		      const struct profile *profile)
{
	json__begin_object(json, NULL);
	if (row->kind == ANNOTATION_INSTRUCTION)
		json__address(json, "address", row->address);
	json__text(json, "file", row->file);
	json__count(json, "line", row->line);
	json__text(json, "text", row->text);
	json__count(json, "self", row->self);
	json__count(json, "children", row->inclusive);
	json__text(json, "callee",
		   row->callee == NO_ID ? NULL : profile->functions.at[row->callee].name);
	json__end_object(json);
}

static void write_listings(struct json_writer *json, const struct annotation *annotation,
			   const struct annotation_view *view)
{
	json__begin_array(json, "lines");
	vec__for_each(row, &annotation->lines)
		if (row->kind == ANNOTATION_SOURCE && !view->no_source)
			write_row(json, row, view->profile);
	json__end_array(json);
	json__begin_array(json, "instructions");
	vec__for_each(row, &annotation->instructions)
		if (row->kind == ANNOTATION_INSTRUCTION && !view->no_instructions)
			write_row(json, row, view->profile);
	json__end_array(json);
}

static void write_json(struct json_writer *json, const struct annotation *annotation,
		       const struct annotation_view *view)
{
	const struct function *function = &view->profile->functions.at[annotation->function];

	json__begin_object(json, NULL);
	json__text(json, "function", function->name);
	json__text(json, "object", view->profile->dsos.at[function->dso].path);
	json__bool(json, "inlined", function->flags & FUNCTION_INLINED);
	json__count(json, "self", annotation->self);
	json__count(json, "children", annotation->inclusive);
	json__begin_array(json, "warnings");
	vec__for_each(note, &annotation->notes)
		json__text(json, NULL, *note);
	json__end_array(json);
	write_listings(json, annotation, view);
	json__end_object(json);
}

static void begin_json(struct json_writer *json, const struct metric *metric)
{
	json__begin_object(json, NULL);
	json__text(json, "event", metric->name);
	json__text(json, "unit", metric->unit);
	json__count(json, "total", metric->total_value);
	json__begin_array(json, "functions");
}

bool annotations__print(struct annotator *annotator, const id_list *functions, u32 metric,
			const struct annotation_view *view, FILE *out, GError **err)
{
	struct json_writer json = { out, .indent = 1 };

	if (view->json)
		begin_json(&json, view->metric);
	for (u32 i = 0; i < functions->nr; i++) {
		AUTO(annotation) *annotation =
			annotator__annotate(annotator, functions->at[i], metric, err);

		if (!annotation)
			return false;
		if (view->json) {
			write_json(&json, annotation, view);
		} else {
			fputs(i ? "\n" : "", out);
			print_text(annotation, view, out);
		}
	}
	if (view->json) {
		json__end_array(&json);
		json__end_object(&json);
	}
	return true;
}

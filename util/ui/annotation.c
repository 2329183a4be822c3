// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/annotation.h"

#include "util/sample/spelling.h"
#include "util/analyze/select/slice.h"
#include "util/base/text.h"
#include "util/ui/amount.h"

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5
#define RED "\033[31m"
#define GREEN "\033[32m"
#define BOLD "\033[1m"
#define PLAIN "\033[m"

struct page {
	const struct annotation *annotation;
	const struct annotation_view *view;
	FILE *out;
	GString *line;
	int cost_width;
	int place_width;
};

static void end_line(struct page *page)
{
	fprintf(page->out, "%s\n", g_strchomp(page->line->str));
	g_string_truncate(page->line, 0);
}

static void set_style(struct page *page, const char *style)
{
	if (page->view->colour)
		g_string_append(page->line, style);
}

static void append_cost(struct page *page, u64 cost)
{
	double percent = percent_of(cost, page->annotation->inclusive);

	set_style(page, percent >= HOT_PERCENT ? RED : percent >= WARM_PERCENT ? GREEN : "");
	if (!cost)
		g_string_append_printf(page->line, "%*s ", page->cost_width, "");
	else if (page->view->absolute)
		g_string_append_printf(page->line, "%*" PRIu64 " ", page->cost_width, cost);
	else
		g_string_append_printf(page->line, "%*.2f%% ", page->cost_width - 1, percent);
	set_style(page, PLAIN);
}

/* Not where the row's text names it, nor for the odd interrupt. */
static void append_callee(struct page *page, const struct annotation_row *row)
{
	if (row->callee == NO_ID || row->self > row->inclusive / 2 ||
	    (row->kind == ANNOTATION_INSTRUCTION && g_str_has_suffix(row->text, ">")))
		return;
	g_string_append(page->line, "  => ");
	function__append_name(page->line, page->view->profile, row->callee);
}

static void append_place(struct page *page, const struct annotation_row *row, u32 index)
{
	const char *jump = row->jump_row == NO_ID ? " " : row->jump_row > index ? "v" : "^";

	if (row->kind == ANNOTATION_INSTRUCTION)
		g_string_append_printf(page->line, " %*" PRIx64 " %s   ", page->place_width,
				       row->address, jump);
	else if (row->kind == ANNOTATION_SOURCE)
		g_string_append_printf(page->line, " %*u | ", page->place_width, row->line);
	else if (row->kind == ANNOTATION_GAP)
		g_string_append_printf(page->line, " %*s", page->place_width, "...");
	else
		g_string_append(page->line, " -- ");
}

static void print_row(struct page *page, const struct annotation_row *row, u32 index)
{
	append_cost(page, row->self);
	append_cost(page, row->inclusive);
	append_place(page, row, index);
	set_style(page, row->kind == ANNOTATION_FILE ? BOLD : "");
	g_string_append(page->line, row->text);
	set_style(page, PLAIN);
	append_callee(page, row);
	end_line(page);
}

static void print_rows(struct page *page, const annotation_rows *rows, const char *heading)
{
	if (!rows->nr)
		return;
	page->place_width = strlen(heading);
	vec__for_each(row, rows)
		page->place_width =
			MAX(page->place_width, MAX(snprintf(NULL, 0, "%" PRIx64, row->address),
						   snprintf(NULL, 0, "%u", row->line)));
	fprintf(page->out, "\n%*s %*s  %*s\n", page->cost_width, "Self", page->cost_width,
		"Children", page->place_width, heading);
	for (u32 i = 0; i < rows->nr; i++)
		if (!page->view->no_source || rows->at[i].kind == ANNOTATION_INSTRUCTION ||
		    rows->at[i].kind == ANNOTATION_GAP)
			print_row(page, &rows->at[i], i);
}

static void append_total(struct page *page, const char *label, u64 cost)
{
	const struct metric *metric = page->view->metric;

	g_string_append_printf(page->line, "%s %s (%.2f%% of all)", label,
			       amount_of((double)cost, metric->unit).text,
			       percent_of(cost, metric->total_value));
}

static void print_heading(struct page *page)
{
	const struct annotation *annotation = page->annotation;
	const struct profile *profile = page->view->profile;

	g_string_append(page->line, "# ");
	set_style(page, BOLD);
	function__append_name(page->line, profile, annotation->function);
	set_style(page, PLAIN);
	g_string_append(page->line, " in ");
	text__append_printable(
		page->line, profile->dsos.at[profile->functions.at[annotation->function].dso].name);
	end_line(page);
	g_string_append(page->line, "# ");
	text__append_printable(page->line, page->view->metric->name);
	append_total(page, ": self", annotation->self);
	append_total(page, ", with children", annotation->inclusive);
	end_line(page);
	vec__for_each(note, &annotation->notes)
		fprintf(page->out, "# Warning: %s\n", *note);
}

void annotation__print(const struct annotation *annotation, const struct annotation_view *view,
		       FILE *out)
{
	g_autoptr(GString) line = g_string_new(NULL);
	struct page page = { annotation, view, out, line, strlen("Children") };

	if (view->absolute)
		page.cost_width =
			MAX(page.cost_width, snprintf(NULL, 0, "%" PRIu64, annotation->inclusive));
	print_heading(&page);
	if (!view->no_source)
		print_rows(&page, &annotation->lines, "Line");
	if (!view->no_instructions)
		print_rows(&page, &annotation->instructions, "Address");
}

static json_t *row_as_json(const struct annotation_row *row, const struct profile *profile)
{
	char address[sizeof("0x") + 16];

	snprintf(address, sizeof(address), "0x%" PRIx64, row->address);
	return json_pack(
		"{s:s*,s:o,s:I,s:s,s:o,s:o,s:o}", "address",
		row->kind == ANNOTATION_INSTRUCTION ? address : NULL, "file", json__text(row->file),
		"line", (json_int_t)row->line, "text", row->text, "self", json__count(row->self),
		"children", json__count(row->inclusive), "callee",
		row->callee == NO_ID ? json_null() :
				       json__text(profile->functions.at[row->callee].name));
}

static json_t *rows_as_json(const annotation_rows *rows, enum annotation_row_kind kind, bool hidden,
			    const struct profile *profile)
{
	json_t *list = json_array();

	vec__for_each(row, rows)
		if (row->kind == kind && !hidden)
			json__append(&list, row_as_json(row, profile));
	return list;
}

json_t *annotation__as_json(const struct annotation *annotation, const struct annotation_view *view)
{
	const struct profile *profile = view->profile;
	const struct function *function = &profile->functions.at[annotation->function];
	json_t *warnings = json_array();

	vec__for_each(note, &annotation->notes)
		json__append(&warnings, json_string(*note));
	return json_pack(
		"{s:o,s:o,s:b,s:o,s:o,s:o,s:o,s:o}", "function", json__text(function->name),
		"object", json__text(profile->dsos.at[function->dso].path), "inlined",
		!!(function->flags & FUNCTION_INLINED), "self", json__count(annotation->self),
		"children", json__count(annotation->inclusive), "warnings", warnings, "lines",
		rows_as_json(&annotation->lines, ANNOTATION_SOURCE, view->no_source, profile),
		"instructions",
		rows_as_json(&annotation->instructions, ANNOTATION_INSTRUCTION,
			     view->no_instructions, profile));
}

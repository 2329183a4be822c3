// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/text.h"
#include "util/ui/text-chains.h"
#include "util/ui/text-columns.h"

/* A report longer than SHORT_REPORT_LINES is abridged to the numbers of entries and lines below. */
#define SHORT_REPORT_LINES 1000
#define TOP_ENTRIES 50
#define TOP_SELF_ENTRIES 25
#define TOP_SELF_TREES 10
#define FIRST_TREE_LINES 200
#define OTHER_TREE_LINES 50
#define CALL_LIST_LINES 12

struct shown_entry {
	u32 entry;
	/*
	 * This bounds the lines of the entry's tree. It is 0 for no bound, and NO_ID for no tree.
	 */
	u32 tree_lines;
};

struct table_layout {
	struct table_printer printer;
	VEC(struct shown_entry) entries;
	bool abridged;
	/* The first entry has the largest tree, so it is kept from the trial for the printing. */
	struct call_tree *first_tree;
	struct text_columns columns;
};

static void append_event_names(GString *line, const struct report_table *table)
{
	g_string_append(line, table->nr_columns > 1 ? "events 'anon group { " : "event '");
	for (u32 i = 0; i < table->nr_columns; i++)
		text__append_printable(g_string_append(line, i ? ", " : ""),
				       table->columns[i].slice->metric->name);
	g_string_append(line, table->nr_columns > 1 ? " }'" : "'");
}

static void print_heading(struct table_layout *layout)
{
	struct table_printer *printer = &layout->printer;
	const char *unit = " KMG";
	struct cost whole = {};

	for (u32 i = 0; i < printer->table->nr_columns; i++)
		cost__add(&whole, text__whole(printer->table, printer->options, i));
	for (; whole.samples > 1000 && unit[1]; unit++)
		whole.samples /= 1000;
	if (printer->table->columns[0].slice->metric->sampled) {
		g_string_printf(printer->line, "# Samples: %" PRIu64 "%c of ", whole.samples,
				*unit);
		append_event_names(printer->line, printer->table);
		table_printer__end_line(printer);
		g_string_append_printf(printer->line, "# Event count (approx.): %" PRIu64,
				       whole.value);
	} else {
		append_event_names(g_string_assign(printer->line, "# Cost of "), printer->table);
		table_printer__end_line(printer);
		g_string_append(printer->line, "# Event count:");
		for (u32 i = 0; i < printer->table->nr_columns; i++)
			g_string_append_printf(
				printer->line, " %" PRIu64,
				text__whole(printer->table, printer->options, i).value);
	}
	table_printer__end_line(printer);
	g_string_append(printer->line, "#");
	table_printer__end_line(printer);
	text_columns__print_headers(&layout->columns);
}

static bool draw_chains(struct table_layout *layout, struct table_printer *printer, u32 index,
			GError **err)
{
	struct shown_entry shown = layout->entries.at[index];
	AUTO(call_tree) *tree = NULL;

	return shown.tree_lines == NO_ID ||
	       table_printer__draw_chains(printer, shown.entry, index ? &tree : &layout->first_tree,
					  shown.tree_lines, err);
}

static bool is_too_long(struct table_layout *layout, bool *too_long, GError **err)
{
	struct table_printer trial = layout->printer;

	trial.out = NULL;
	trial.nr_lines = layout->entries.nr;
	trial.max_lines = SHORT_REPORT_LINES;
	for (u32 i = 0; i < layout->entries.nr && trial.nr_lines < trial.max_lines; i++)
		if (!draw_chains(layout, &trial, i, err))
			return false;
	*too_long = trial.nr_lines >= trial.max_lines;
	return true;
}

/*
 * Finds the positions in layout->entries of the greatest self costs, and fills the rest of @top
 * with NO_ID.
 */
static void find_top_self(struct table_layout *layout, u32 top[TOP_SELF_ENTRIES])
{
	u64 costs[TOP_SELF_ENTRIES] = {};

	memset(top, 0xff, TOP_SELF_ENTRIES * sizeof(*top));
	for (u32 i = 0; i < layout->entries.nr; i++) {
		u64 cost = report_table__cost(layout->printer.table, 0, layout->entries.at[i].entry)
				   .self.value;

		for (u32 rank = TOP_SELF_ENTRIES; rank-- && cost > costs[rank];) {
			if (rank + 1 < TOP_SELF_ENTRIES) {
				costs[rank + 1] = costs[rank];
				top[rank + 1] = top[rank];
			}
			costs[rank] = cost;
			top[rank] = i;
		}
	}
}

/*
 * The top entries mostly repeat each other's trees, so only the first keeps its tree, along with
 * the entries that have the most self cost.
 */
static void abridge(struct table_layout *layout)
{
	bool lists_calls = layout->printer.options->chains.mode == CHAIN_CALLS;
	u32 top[TOP_SELF_ENTRIES], kept = 0;

	find_top_self(layout, top);
	for (u32 i = 0; i < layout->entries.nr; i++) {
		struct shown_entry shown = { layout->entries.at[i].entry, NO_ID };
		u32 rank = 0;

		while (rank < TOP_SELF_ENTRIES && top[rank] != i)
			rank++;
		if (i >= TOP_ENTRIES && rank == TOP_SELF_ENTRIES)
			continue;
		if (lists_calls)
			shown.tree_lines = CALL_LIST_LINES;
		else if (!i || rank < TOP_SELF_TREES)
			shown.tree_lines = i ? OTHER_TREE_LINES : FIRST_TREE_LINES;
		layout->entries.at[kept++] = shown;
	}
	layout->entries.nr = kept;
}

static bool choose_entries(struct table_layout *layout, GError **err)
{
	const struct table_printer *printer = &layout->printer;

	for (u32 i = 0; i < MIN(printer->table->order.nr, printer->options->max_entries ?: NO_ID);
	     i++) {
		struct shown_entry shown = { printer->table->order.at[i] };

		if ((printer->options->hierarchy ||
		     text__reaches_limit(printer->table, printer->options, shown.entry)) &&
		    !vec__push(&layout->entries, shown))
			return fail_memory(err);
	}
	if (printer->options->abridge && !is_too_long(layout, &layout->abridged, err))
		return false;
	if (layout->abridged)
		abridge(layout);
	return true;
}

static void note_cycles(const struct table_printer *printer)
{
	const struct cost_graph *graph = printer->table->graph;
	u32 members = 0;

	for (u32 i = 0; graph && i < graph->order.nr; i++)
		members += graph->nodes[graph->order.at[i]].in_cycle;
	if (members && printer->table->options.children && !printer->options->quiet)
		fprintf(printer->out,
			"\n# %u functions are in cycles of calls: their inclusive cost is an upper bound.\n",
			members);
}

static int compare_by_fields(const void *a, const void *b, void *columns)
{
	return text_columns__compare(columns, ((const struct shown_entry *)a)->entry,
				     ((const struct shown_entry *)b)->entry);
}

static void lay_out(struct table_layout *layout)
{
	text_columns__choose(&layout->columns, &layout->printer);
	vec__for_each(shown, &layout->entries)
		text_columns__measure(&layout->columns, shown->entry);
	text_columns__fit(&layout->columns);
	if (layout->printer.options->nr_fields)
		vec__sort(&layout->entries, compare_by_fields, &layout->columns);
}

static bool print_entries(struct table_layout *layout, GError **err)
{
	for (u32 i = 0; i < layout->entries.nr && !ferror(layout->printer.out); i++) {
		text_columns__print_entry(&layout->columns, layout->entries.at[i].entry);
		if (!draw_chains(layout, &layout->printer, i, err))
			return false;
	}
	return true;
}

static bool print_table(struct table_layout *layout, GError **err)
{
	struct table_printer *printer = &layout->printer;

	if (!choose_entries(layout, err))
		return false;
	lay_out(layout);
	if (!printer->options->quiet)
		print_heading(layout);
	if (!(printer->options->hierarchy ? text_columns__print_hierarchy(&layout->columns, err) :
					    print_entries(layout, err)))
		return false;
	note_cycles(printer);
	if (layout->abridged) {
		g_autofree char *note = g_strdup_printf(
			"Abridged to %u of %u entries. For all of them, give -g, --sort or --percent-limit.",
			layout->entries.nr, printer->table->order.nr);

		fputc('\n', printer->out);
		text__print_note(printer->out, printer->options, note);
	}
	return true;
}

void text__print_note(FILE *out, const struct text_options *options, const char *note)
{
	g_auto(GStrv) words = g_strsplit(note, " ", -1);
	glong width = fprintf(out, "#");

	for (char **word = words; *word; word++) {
		glong length = 1 + g_utf8_strlen(*word, -1);

		if (options->max_width && word > words && width + length > options->max_width)
			width = fprintf(out, "\n#  ") - 1;
		fprintf(out, " %s", *word);
		width += length;
	}
	fputc('\n', out);
}

bool text__print_table(FILE *out, const struct report_table *table,
		       const struct text_options *options, GError **err)
{
	AUTO(keys) *keys = NULL;
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GString) cell = g_string_new(NULL);
	struct table_layout layout = {
		{ out, table, options, .line = line, .max_lines = UINT64_MAX }, .columns.cell = cell
	};
	bool ok;

	if (table->options.trees) {
		layout.printer.keys = keys = keys__new(table->profile, options->chains.key, err);
		if (!keys)
			return false;
	}
	ok = print_table(&layout, err);
	g_clear_pointer(&layout.first_tree, call_tree__free);
	vec__release(&layout.entries);
	return ok;
}

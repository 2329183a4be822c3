// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/text.h"
#include "util/ui/text-chains.h"

#define PERCENT_WIDTH 8
#define COUNT_WIDTH 12
/* No column is wider than this. A longer cell shifts only the rest of its own line. */
#define MAX_KEY_WIDTH 100

/* A report longer than SHORT_REPORT_LINES is abridged to the numbers of entries and lines below. */
#define SHORT_REPORT_LINES 1000
#define TOP_ENTRIES 50
#define TOP_SELF_ENTRIES 25
#define TOP_SELF_TREES 10
#define FIRST_TREE_LINES 200
#define OTHER_TREE_LINES 50
#define CALL_LIST_LINES 12

enum figure {
	CHILDREN_SHARE,
	SELF_SHARE,
	SAMPLES,
	CHILDREN_COST,
	SELF_COST,
	CALLS,
	NR_FIGURES
};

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
	/*
	 * The header is NULL for a figure that is not shown. A width is that of one metric's
	 * column.
	 */
	const char *figure_headers[NR_FIGURES];
	int figure_widths[NR_FIGURES];
	int key_widths[MAX_SORT_KEYS];
	u32 last_key;
	GString *cell;
};

static bool shows_key(const struct table_layout *layout, u32 key)
{
	return !(layout->printer.options->hidden_keys & (1U << key));
}

static u32 nr_parts(const struct table_layout *layout, enum figure figure)
{
	return figure == CALLS ? 1 : layout->printer.table->nr_columns;
}

static int width_of(const GString *cell)
{
	int width = 0;

	for (const char *at = cell->str; *at; at = g_utf8_next_char(at))
		width += (u8)*at < 0x80 ? 1 : 1 + g_unichar_iswide(g_utf8_get_char(at));
	return width;
}

static GString *key_cell(const struct table_layout *layout, u32 entry, u32 key)
{
	const struct report_table *table = layout->printer.table;

	sort_key__append(g_string_truncate(layout->cell, 0), &table->options.order->at[key],
			 table->profile, &report_table__values(table, entry)[key],
			 layout->printer.options->full_paths ? SORT_FULL_PATHS : 0);
	return layout->cell;
}

static GString *key_header(const struct table_layout *layout, u32 key)
{
	text__append_printable(g_string_truncate(layout->cell, 0),
			       layout->printer.table->options.order->at[key].header);
	return layout->cell;
}

static void choose_figures(struct table_layout *layout)
{
	const struct text_options *options = layout->printer.options;
	const struct report_table *table = layout->printer.table;
	const char **headers = layout->figure_headers;
	bool children = table->options.children, sampled = table->columns[0].slice->metric->sampled;

	headers[CHILDREN_SHARE] = children ? "Children" : NULL;
	headers[SELF_SHARE] = children ? "Self" : "Overhead";
	headers[SAMPLES] = options->show_samples && sampled ? "Samples" : NULL;
	headers[CHILDREN_COST] = children && !sampled ? "Inclusive" : NULL;
	headers[SELF_COST] = !sampled ? "Self cost" : options->show_period ? "Period" : NULL;
	if (table->graph && table->graph->counted &&
	    sort_order__has(table->options.order, SORT_SYMBOL))
		headers[CALLS] = "Calls";
}

static u64 figure_of(const struct report_table *table, enum figure figure, u32 metric, u32 entry)
{
	struct entry_cost cost = report_table__cost(table, metric, entry);

	if (figure == CALLS)
		return table->graph->nodes[table->entries.at[entry].function].calls;
	if (figure == CHILDREN_SHARE || figure == CHILDREN_COST)
		return cost.children.value;
	return figure == SAMPLES ? cost.self.samples : cost.self.value;
}

static int figure_width(struct table_layout *layout, enum figure figure)
{
	u64 greatest = 0;

	if (figure <= SELF_SHARE)
		return PERCENT_WIDTH;
	vec__for_each(shown, &layout->entries)
		for (u32 i = 0; i < nr_parts(layout, figure); i++)
			greatest |= figure_of(layout->printer.table, figure, i, shown->entry);
	return MAX(COUNT_WIDTH, snprintf(NULL, 0, " %" PRIu64, greatest));
}

static void measure(struct table_layout *layout)
{
	for (enum figure figure = 0; figure < NR_FIGURES; figure++)
		if (layout->figure_headers[figure])
			layout->figure_widths[figure] = figure_width(layout, figure);
	for (u32 key = 0; key < layout->printer.table->options.order->nr; key++) {
		int width = width_of(key_header(layout, key));

		if (!shows_key(layout, key))
			continue;
		for (u32 i = 0; i < layout->entries.nr && width < MAX_KEY_WIDTH; i++) {
			int cell = width_of(key_cell(layout, layout->entries.at[i].entry, key));

			width = MAX(width, cell);
		}
		layout->key_widths[key] = MIN(width, MAX_KEY_WIDTH);
		layout->last_key = key;
	}
}

/*
 * With a separator, a cell is changed so that it neither holds one nor starts a spreadsheet
 * formula.
 */
static void append_key_cell(struct table_layout *layout, u32 key, GString *cell)
{
	const char *separator = layout->printer.options->separator;
	GString *line = layout->printer.line;
	const char *text;

	if (!separator) {
		g_string_append(g_string_append(line, "  "), cell->str);
		if (key != layout->last_key)
			g_string_append_printf(
				line, "%*s", MAX(layout->key_widths[key] - width_of(cell), 0), "");
		return;
	}
	g_string_replace(cell, separator, ".", 0);
	text = cell->str + strspn(cell->str, " ");
	g_string_append(line, separator);
	if (text[0] && text[1] && strchr("=+-@\"", text[0]))
		g_string_append_c(line, '\'');
	g_string_append(line, text);
}

static void print_header_line(struct table_layout *layout, bool dots)
{
	const char *separator = layout->printer.options->separator, *before = "# ";
	GString *line = layout->printer.line;

	for (enum figure figure = 0; figure < NR_FIGURES; figure++) {
		const char *header = layout->figure_headers[figure];
		int width = layout->figure_widths[figure] * nr_parts(layout, figure);
		g_autofree char *rule = g_strnfill(width, '.');

		for (u32 i = 0; header && i < (separator ? nr_parts(layout, figure) : 1); i++) {
			g_string_append_printf(line, "%s%*s", before, separator ? 0 : width,
					       dots ? rule : header);
			before = separator ?: "  ";
		}
	}
	for (u32 key = 0; key < layout->printer.table->options.order->nr; key++) {
		g_autofree char *rule = g_strnfill(layout->key_widths[key], '.');

		if (shows_key(layout, key))
			append_key_cell(layout, key,
					dots ? g_string_assign(layout->cell, rule) :
					       key_header(layout, key));
	}
	table_printer__end_line(&layout->printer);
}

static void print_entry(struct table_layout *layout, u32 entry)
{
	struct table_printer *printer = &layout->printer;
	const char *separator = printer->options->separator, *before = separator ? "" : "  ";

	for (enum figure figure = 0; figure < NR_FIGURES; figure++) {
		int width = separator ? 0 : layout->figure_widths[figure];

		for (u32 i = 0; layout->figure_headers[figure] && i < nr_parts(layout, figure);
		     i++) {
			u64 value = figure_of(printer->table, figure, i, entry);
			u64 whole = text__whole(printer->table, printer->options, i).value;

			g_string_append(printer->line, i && !separator ? "" : before);
			before = separator ?: "  ";
			if (figure <= SELF_SHARE)
				table_printer__append_percent(printer, width,
							      percent_of(value, whole));
			else
				g_string_append_printf(printer->line, "%*" PRIu64, width, value);
		}
	}
	for (u32 key = 0; key < printer->table->options.order->nr; key++)
		if (shows_key(layout, key))
			append_key_cell(layout, key, key_cell(layout, entry, key));
	table_printer__end_line(printer);
}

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
		g_string_append_printf(printer->line, "\n# Event count (approx.): %" PRIu64,
				       whole.value);
	} else {
		append_event_names(g_string_assign(printer->line, "# Cost of "), printer->table);
		g_string_append(printer->line, "\n# Event count:");
		for (u32 i = 0; i < printer->table->nr_columns; i++)
			g_string_append_printf(
				printer->line, " %" PRIu64,
				text__whole(printer->table, printer->options, i).value);
	}
	g_string_append(printer->line, "\n#");
	table_printer__end_line(printer);
	print_header_line(layout, false);
	if (printer->options->separator)
		return;
	print_header_line(layout, true);
	g_string_append(printer->line, "#");
	table_printer__end_line(printer);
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

	for (u32 i = 0; i < printer->table->order.nr; i++) {
		struct shown_entry shown = { printer->table->order.at[i] };

		if (text__reaches_limit(printer->table, printer->options, shown.entry) &&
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

static bool print_table(struct table_layout *layout, GError **err)
{
	struct table_printer *printer = &layout->printer;

	if (!choose_entries(layout, err))
		return false;
	choose_figures(layout);
	measure(layout);
	if (!printer->options->quiet)
		print_heading(layout);
	for (u32 i = 0; i < layout->entries.nr && !ferror(printer->out); i++) {
		print_entry(layout, layout->entries.at[i].entry);
		if (!draw_chains(layout, printer, i, err))
			return false;
	}
	note_cycles(printer);
	if (layout->abridged)
		fprintf(printer->out,
			"\n# Abridged to %u of %u entries. For all of them, give -g, --sort or --percent-limit.\n",
			layout->entries.nr, printer->table->order.nr);
	return true;
}

bool text__print_table(FILE *out, const struct report_table *table,
		       const struct text_options *options, GError **err)
{
	AUTO(keys) *keys = NULL;
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GString) cell = g_string_new(NULL);
	struct table_layout layout = {
		{ out, table, options, .line = line, .max_lines = UINT64_MAX }, .cell = cell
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

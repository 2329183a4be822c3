// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/text-columns.h"

#include "util/base/text.h"

#define GAP "  "
#define PERCENT_WIDTH 8
#define COUNT_WIDTH 12
#define LEVEL_INDENT 3
/* No column is wider than this, unless -w says so. */
#define MAX_KEY_WIDTH 100
/* To fit a terminal, keys are narrowed down to the first, until the last has the second. */
#define LEAST_KEY_WIDTH 8
#define WANTED_LAST_WIDTH 48

static const char *const field_names[NR_FIGURES] = {
	[CHILDREN_SHARE] = "overhead_children",
	[SELF_SHARE] = "overhead",
	[KERNEL_SHARE] = "overhead_sys",
	[USER_SHARE] = "overhead_us",
	[SAMPLES] = "sample",
	[SELF_COST] = "period",
};

static u32 find_field(const char *name, struct sort_order *order, GError **err)
{
	for (enum figure figure = 0; figure < NR_FIGURES; figure++)
		if (g_strcmp0(name, field_names[figure]) == 0 ||
		    (figure == SAMPLES && !strcmp(name, "samples")))
			return figure;
	if (sort_order__find(order, name) == NO_ID && !sort_order__add(order, name, err))
		return NO_ID;
	return FIRST_KEY_FIELD + sort_order__find(order, name);
}

bool text_options__add_fields(struct text_options *options, const char *names,
			      struct sort_order *order, GError **err)
{
	g_auto(GStrv) words = g_strsplit_set(names, ", ", -1);

	for (char **name = words; *name; name++) {
		u32 field;

		if (!**name)
			continue;
		field = find_field(*name, order, err);
		if (field == NO_ID)
			return false;
		if (!memchr(options->fields, (int)field, options->nr_fields))
			options->fields[options->nr_fields++] = field;
	}
	return options->nr_fields ||
	       fail(err, "no field was named: give fields such as overhead,sym");
}

static bool is_key(const struct text_column *at)
{
	return at->field >= FIRST_KEY_FIELD;
}

static bool is_share(u32 field)
{
	return field <= USER_SHARE;
}

static u32 nr_parts(const struct text_columns *columns, const struct text_column *at)
{
	return is_key(at) || at->field == CALLS ? 1 : columns->printer->table->nr_columns;
}

static bool shows_by_default(const struct table_printer *printer, enum figure figure)
{
	const struct text_options *options = printer->options;
	const struct report_table *table = printer->table;
	bool children = table->options.children, sampled = table->columns[0].slice->metric->sampled;
	const bool shown[NR_FIGURES] = {
		[CHILDREN_SHARE] = children,
		[SELF_SHARE] = true,
		[KERNEL_SHARE] = options->show_levels,
		[USER_SHARE] = options->show_levels,
		[SAMPLES] = options->show_samples && sampled,
		[CHILDREN_COST] = children && !sampled,
		[SELF_COST] = !sampled || options->show_period,
		[CALLS] = table->graph && table->graph->counted && !options->hierarchy &&
			  sort_order__has(table->options.order, SORT_SYMBOL),
	};

	return shown[figure];
}

static GString *header_of(const struct text_columns *columns, u32 field)
{
	const struct report_table *table = columns->printer->table;
	bool has_both = table->options.children && !columns->printer->options->nr_fields;
	const char *const headers[NR_FIGURES] = {
		[CHILDREN_SHARE] = "Children",
		[SELF_SHARE] = has_both ? "Self" : "Overhead",
		[KERNEL_SHARE] = "sys",
		[USER_SHARE] = "usr",
		[SAMPLES] = "Samples",
		[CHILDREN_COST] = "Inclusive",
		[SELF_COST] = table->columns[0].slice->metric->sampled ? "Period" : "Self cost",
		[CALLS] = "Calls",
	};

	text__append_printable(g_string_truncate(columns->cell, 0),
			       field < FIRST_KEY_FIELD ?
				       headers[field] :
				       table->options.order->at[field - FIRST_KEY_FIELD].header);
	return columns->cell;
}

static void add_column(struct text_columns *columns, u32 field)
{
	int chosen = columns->printer->options->widths[columns->nr];
	int least = field >= FIRST_KEY_FIELD ? text__width(header_of(columns, field)->str) :
		    is_share(field)	     ? PERCENT_WIDTH :
					       COUNT_WIDTH;

	columns->at[columns->nr++] = (struct text_column){ field, chosen ?: least, chosen };
}

void text_columns__choose(struct text_columns *columns, struct table_printer *printer)
{
	const struct text_options *options = printer->options;

	columns->printer = printer;
	for (u32 i = 0; i < options->nr_fields; i++)
		add_column(columns, options->fields[i]);
	for (enum figure figure = 0; !options->nr_fields && figure < NR_FIGURES; figure++)
		if (shows_by_default(printer, figure))
			add_column(columns, figure);
	for (u32 key = 0; key < printer->table->options.order->nr; key++)
		if (!(options->hidden_keys & (1U << key)) &&
		    !memchr(options->fields, (int)(FIRST_KEY_FIELD + key), options->nr_fields))
			add_column(columns, FIRST_KEY_FIELD + key);
}

static GString *key_cell(const struct text_columns *columns, u32 entry, u32 key)
{
	const struct report_table *table = columns->printer->table;
	const struct text_options *options = columns->printer->options;

	sort_key__append(g_string_truncate(columns->cell, 0), &table->options.order->at[key],
			 table->profile, &report_table__values(table, entry)[key],
			 (options->full_paths ? SORT_FULL_PATHS : 0) |
				 (options->verbose ? SORT_VERBOSE : 0));
	return columns->cell;
}

static u64 figure_of(const struct report_table *table, enum figure figure, u32 metric, u32 entry)
{
	struct entry_cost cost = report_table__cost(table, metric, entry);

	switch (figure) {
	case CALLS:
		return table->graph->nodes[table->entries.at[entry].function].calls;
	case CHILDREN_SHARE:
	case CHILDREN_COST:
		return cost.children.value;
	case KERNEL_SHARE:
		return cost.in_kernel;
	case USER_SHARE:
		return cost.self.value - cost.in_kernel;
	default:
		return figure == SAMPLES ? cost.self.samples : cost.self.value;
	}
}

void text_columns__measure(struct text_columns *columns, u32 entry)
{
	for (struct text_column *at = columns->at; at < columns->at + columns->nr; at++) {
		int width = 0;

		if (at->is_fixed || is_share(at->field) || at->width >= MAX_KEY_WIDTH)
			continue;
		if (is_key(at))
			width = text__width(
				key_cell(columns, entry, at->field - FIRST_KEY_FIELD)->str);
		for (u32 i = 0; !is_key(at) && i < nr_parts(columns, at); i++) {
			u64 value = figure_of(columns->printer->table, at->field, i, entry);

			if (value >= UINT64_C(100000000000))
				width = MAX(width, snprintf(NULL, 0, " %" PRIu64, value));
		}
		at->width = MIN(MAX(at->width, width), MAX_KEY_WIDTH);
	}
}

void text_columns__fit(struct text_columns *columns)
{
	struct text_column *last = &columns->at[columns->nr - 1];
	int room = (int)columns->printer->options->max_width - (int)strlen(GAP);

	if (!columns->printer->options->max_width || !is_key(last))
		return;
	for (const struct text_column *at = columns->at; at < last; at++)
		room -= (int)(at->width * nr_parts(columns, at) + strlen(GAP));
	for (; room < MIN(last->width, WANTED_LAST_WIDTH); room++) {
		struct text_column *widest = NULL;

		for (struct text_column *at = columns->at; at < last; at++)
			if (is_key(at) && at->width > (widest ? widest->width : LEAST_KEY_WIDTH))
				widest = at;
		if (!widest || (room >= 2 * widest->width))
			break;
		widest->width--;
		widest->is_fixed = true;
	}
	last->width = CLAMP(room, 1, last->width);
}

static void start_cell(const struct text_columns *columns, bool is_first, bool is_header)
{
	const char *separator = columns->printer->options->separator;

	g_string_append(columns->printer->line, is_first && is_header ? "# " :
						!separator	      ? GAP :
						is_first	      ? "" :
									separator);
}

/*
 * With a separator, a cell is changed so that it neither holds one nor starts a spreadsheet
 * formula.
 */
static void append_key_cell(const struct text_columns *columns, const struct text_column *at,
			    GString *cell)
{
	const struct text_options *options = columns->printer->options;
	GString *line = columns->printer->line;
	const char *text;

	if (!options->separator) {
		if (at->is_fixed)
			text__cut(cell, at->width, options->max_width);
		g_string_append(line, cell->str);
		if (at != &columns->at[columns->nr - 1] && !options->hierarchy)
			g_string_append_printf(line, "%*s",
					       MAX(at->width - text__width(cell->str), 0), "");
		return;
	}
	g_string_replace(cell, options->separator, ".", 0);
	text = cell->str + strspn(cell->str, " ");
	if (text[0] && text[1] && strchr("=+-@\"", text[0]))
		g_string_append_c(line, '\'');
	g_string_append(line, text);
}

static int deepest_indent(const struct table_printer *printer)
{
	if (!printer->options->hierarchy || printer->options->separator)
		return 0;
	return (int)(printer->table->options.order->nr - 1) * LEVEL_INDENT;
}

static void append_header(const struct text_columns *columns, const struct text_column *at,
			  bool dots)
{
	const struct table_printer *printer = columns->printer;
	const char *separator = printer->options->separator;
	int width = (int)(at->width * nr_parts(columns, at)) +
		    (at == columns->at ? deepest_indent(printer) : 0);
	g_autofree char *rule = g_strnfill(width, '.');

	for (u32 i = 0; i < (separator ? nr_parts(columns, at) : 1); i++) {
		GString *cell =
			dots ? g_string_assign(columns->cell, rule) : header_of(columns, at->field);

		if (printer->options->hierarchy && at->field > FIRST_KEY_FIELD)
			g_string_append(printer->line, dots ? "..." : " / ");
		else
			start_cell(columns, at == columns->at && !i, true);
		if (is_key(at) && at->is_fixed && !separator)
			text__cut(cell, at->width, false);
		if (is_key(at))
			append_key_cell(columns, at, cell);
		else
			g_string_append_printf(printer->line, "%*s", separator ? 0 : width,
					       cell->str);
	}
}

void text_columns__print_headers(struct text_columns *columns)
{
	struct table_printer *printer = columns->printer;

	for (int dots = 0; dots <= !printer->options->separator; dots++) {
		for (u32 i = 0; i < columns->nr; i++)
			append_header(columns, &columns->at[i], dots);
		table_printer__end_line(printer);
	}
	if (printer->options->separator)
		return;
	g_string_append(printer->line, "#");
	table_printer__end_line(printer);
}

static void append_figure(const struct text_columns *columns, const struct text_column *at,
			  struct id_range entries)
{
	struct table_printer *printer = columns->printer;
	const char *separator = printer->options->separator;
	int width = separator ? 0 : at->width;

	for (u32 metric = 0; metric < nr_parts(columns, at); metric++) {
		u64 value = 0, whole = text__whole(printer->table, printer->options, metric).value;

		for (u32 i = 0; i < entries.nr; i++)
			value += figure_of(printer->table, at->field, metric, entries.at[i]);
		if (!metric || separator)
			start_cell(columns, at == columns->at && !metric, false);
		if (is_share(at->field))
			table_printer__append_percent(printer, width, percent_of(value, whole));
		else
			g_string_append_printf(printer->line, "%*" PRIu64, width, value);
	}
}

static void append_key(const struct text_columns *columns, const struct text_column *at, u32 entry)
{
	start_cell(columns, at == columns->at, false);
	append_key_cell(columns, at, key_cell(columns, entry, at->field - FIRST_KEY_FIELD));
}

void text_columns__print_entry(struct text_columns *columns, u32 entry)
{
	for (const struct text_column *at = columns->at; at < columns->at + columns->nr; at++) {
		if (is_key(at))
			append_key(columns, at, entry);
		else
			append_figure(columns, at, (struct id_range){ &entry, 1 });
	}
	table_printer__end_line(columns->printer);
}

void text_columns__print_level(struct text_columns *columns, struct id_range entries, u32 level)
{
	struct table_printer *printer = columns->printer;

	g_string_append_printf(printer->line, "%*s", (int)level * LEVEL_INDENT, "");
	for (const struct text_column *at = columns->at; at < columns->at + columns->nr; at++) {
		if (!is_key(at)) {
			append_figure(columns, at, entries);
		} else if (at->field == FIRST_KEY_FIELD + level) {
			g_string_append_printf(printer->line, "%*s", deepest_indent(printer), "");
			append_key(columns, at, entries.at[0]);
		}
	}
	table_printer__end_line(printer);
}

int text_columns__compare(const struct text_columns *columns, u32 a, u32 b)
{
	const struct report_table *table = columns->printer->table;
	int order = 0;

	for (const struct text_column *at = columns->at; !order && at < columns->at + columns->nr;
	     at++) {
		u32 key = at->field - FIRST_KEY_FIELD;

		if (is_key(at))
			order = sort_value__compare(table->profile,
						    &report_table__values(table, a)[key],
						    &report_table__values(table, b)[key]);
		else
			order = COMPARE(figure_of(table, at->field, 0, b),
					figure_of(table, at->field, 0, a));
	}
	return order;
}

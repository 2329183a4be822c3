// SPDX-License-Identifier: GPL-2.0-only
#include "util/stat/print.h"

#include <locale.h>
#include <math.h>

#include "util/base/json.h"
#include "util/base/text.h"
#include "util/event/refusal.h"
#include "util/stat/derived.h"

#define FIGURE_WIDTH 35
#define INTERVALS_PER_HEADING 25

/* One event in one row. */
struct stat_line {
	const struct stat_options *options;
	FILE *out;
	/* The end of the interval in seconds, or NULL. */
	const char *time;
	const struct stat_row *row;
	const struct stat_event *event;
	const struct stat_cell *cell;
	const char *name;
	/* What is shown in place of a count, or NULL. */
	const char *missing;
	double value;
	int decimals, unit_width;
	struct derived_figure figures[MAX_DERIVED];
	u32 nr_figures;
};

static const struct split_style {
	const char *json_name, *heading;
	/* A negative width pads on the right. */
	int width;
} split_styles[] = {
	[SPLIT_NONE] = { NULL, "", 0 },
	[SPLIT_THREAD] = { "thread", "            comm-pid     ", 24 },
	[SPLIT_CPU] = { "cpu", "CPU        ", -10 },
	[SPLIT_CORE] = { "core", "core            cpus ", -15 },
	[SPLIT_DIE] = { "die", "die          cpus ", -12 },
	[SPLIT_SOCKET] = { "socket", "socket cpus ", -6 },
};

static bool is_text(const struct stat_options *options)
{
	return !options->separator && !options->json;
}

static bool shows_noise(const struct stat_options *options)
{
	return options->runs > 1;
}

static double noise_percent(const struct series *series)
{
	return series->mean ? 100 * series__error(series) / series->mean : 0;
}

static double running_percent(const struct stat_cell *cell)
{
	return cell->enabled.mean ? 100 * cell->running.mean / cell->enabled.mean : 100;
}

static int print_text_row(const struct stat_line *line)
{
	enum stat_split split = line->options->split;
	int width = line->time ? fprintf(line->out, "%16s ", line->time) : 0;

	if (split)
		width += fprintf(line->out, "%*s ", split_styles[split].width, line->row->label);
	if (split >= SPLIT_CORE)
		width += fprintf(line->out, "%4u ", line->row->nr_places);
	return width;
}

static void print_text_figure(FILE *out, const struct derived_figure *figure)
{
	int width = fprintf(out, " # %*.*f%s", 5 + figure->decimals, figure->decimals,
			    figure->value, figure->suffix);

	fprintf(out, " %-*s", MAX(FIGURE_WIDTH - width - 1, 0), figure->unit);
}

static void print_text_line(const struct stat_line *line)
{
	const struct stat_cell *cell = line->cell;
	FILE *out = line->out;
	int width;

	print_text_row(line);
	if (line->missing)
		width = fprintf(out, "%18s ", line->missing);
	else
		width = fprintf(out, line->options->no_big_numbers ? "%18.*f " : "%'18.*f ",
				line->decimals, line->value);
	width += fprintf(out, "%-*s %-32s", line->unit_width, line->event->unit, line->name);
	if (line->event->cgroup)
		width += fprintf(out, " %s", line->event->cgroup);
	if (!line->nr_figures)
		fprintf(out, "%*s", FIGURE_WIDTH, "");
	for (u32 i = 0; i < line->nr_figures; i++) {
		if (i) {
			fputc('\n', out);
			print_text_row(line);
			fprintf(out, "%*s", width, "");
		}
		print_text_figure(out, &line->figures[i]);
	}
	if (shows_noise(line->options) && noise_percent(&cell->value) > 0)
		fprintf(out, "  ( +-%6.2f%% )", noise_percent(&cell->value));
	if (cell->running.mean != cell->enabled.mean)
		fprintf(out, "  (%.2f%%)", running_percent(cell));
	fputc('\n', out);
}

static void print_csv_row(const struct stat_line *line)
{
	const char *separator = line->options->separator;

	if (line->time)
		fprintf(line->out, "%16s%s", line->time, separator);
	if (line->options->split)
		fprintf(line->out, "%s%s", line->row->label, separator);
	if (line->options->split >= SPLIT_CORE)
		fprintf(line->out, "%u%s", line->row->nr_places, separator);
}

static void print_csv_line(const struct stat_line *line)
{
	const char *separator = line->options->separator;
	u32 nr_separators = 4 + !!line->event->cgroup + shows_noise(line->options);
	FILE *out = line->out;

	print_csv_row(line);
	if (line->missing)
		fputs(line->missing, out);
	else
		fprintf(out, "%.*f", line->decimals, line->value);
	fprintf(out, "%s%s%s%s", separator, line->event->unit, separator, line->name);
	if (line->event->cgroup)
		fprintf(out, "%s%s", separator, line->event->cgroup);
	if (shows_noise(line->options))
		fprintf(out, "%s%.2f%%", separator, noise_percent(&line->cell->value));
	fprintf(out, "%s%.0f%s%.2f", separator, line->cell->running.mean, separator,
		running_percent(line->cell));
	if (!line->nr_figures)
		fprintf(out, "%s%s\n", separator, separator);
	for (u32 i = 0; i < line->nr_figures; i++) {
		if (i)
			print_csv_row(line);
		for (u32 field = 0; i && field < nr_separators; field++)
			fputs(separator, out);
		fprintf(out, "%s%.*f%s%s\n", separator, line->figures[i].decimals,
			line->figures[i].value, separator, line->figures[i].unit);
	}
}

static void write_row(struct json_writer *json, const struct stat_line *line)
{
	enum stat_split split = line->options->split;

	json__begin_object(json, NULL);
	if (line->time)
		json__real(json, "interval", g_ascii_strtod(line->time, NULL));
	if (split)
		json__text(json, split_styles[split].json_name,
			   line->row->label + (split == SPLIT_CPU ? strlen("CPU") : 0));
	if (split >= SPLIT_CORE)
		json__count(json, "aggregate-number", line->row->nr_places);
}

static void write_count(struct json_writer *json, const struct stat_line *line)
{
	g_autofree char *value = g_strdup_printf("%f", line->value);

	json__text(json, "counter-value", line->missing ?: value);
	json__text(json, "unit", line->event->unit);
	json__text(json, "event", line->name);
	if (line->event->cgroup)
		json__text(json, "cgroup", line->event->cgroup);
	if (shows_noise(line->options))
		json__real(json, "variance", round(100 * noise_percent(&line->cell->value)) / 100);
	json__count(json, "event-runtime", (u64)line->cell->running.mean);
	json__real(json, "pcnt-running", round(100 * running_percent(line->cell)) / 100);
}

static void print_json_line(const struct stat_line *line)
{
	for (u32 i = 0; i < MAX(line->nr_figures, 1); i++) {
		struct json_writer json = { line->out, .digits = 15 };

		write_row(&json, line);
		if (!i)
			write_count(&json, line);
		json__real(&json, "metric-value",
			   line->nr_figures ? round(line->figures[i].value * 1e6) / 1e6 : 0);
		json__text(&json, "metric-unit", line->nr_figures ? line->figures[i].unit : "");
		json__end_object(&json);
	}
}

static char *event_name(const struct stat_event *event)
{
	g_autofree char *in_user =
		event->fell_back_to_user ? event_spec__name_in_user_space(event->spec) : NULL;

	return text__printable(in_user ?: event->spec->name);
}

static void print_line(const struct counts *counts, struct stat_line line, u32 row, u32 index)
{
	const struct stat_event *event = &counts->events.at[index];
	g_autofree char *name = event_name(event);

	line.row = &counts->rows.at[row];
	line.event = event;
	line.cell = counts__cell(counts, row, index);
	line.name = name;
	line.value = line.cell->value.mean * event->scale;
	line.decimals = event->scale == floor(event->scale) ? 0 : 2;
	if (event->is_unsupported && !event->tool)
		line.missing = "<not supported>";
	else if (!line.cell->running.mean)
		line.missing = "<not counted>";
	else
		line.nr_figures = counts__derive(counts, row, index, line.figures);
	if (line.options->json)
		print_json_line(&line);
	else if (line.options->separator)
		print_csv_line(&line);
	else
		print_text_line(&line);
}

/* As in perf, threads and CPUs are listed under each event, and events under each larger part. */
static void print_lines(const struct counts *counts, const char *time)
{
	struct stat_line line = { counts->options, counts->options->out, time,
				  .unit_width = strlen("unit") };
	u32 nr_rows = counts->rows.nr, nr_events = counts->events.nr;
	bool by_event = counts->options->split < SPLIT_CORE;

	vec__for_each(event, &counts->events)
		line.unit_width = MAX(line.unit_width, (int)strlen(event->unit));
	for (u32 i = 0; i < counts->cells.nr; i++) {
		u32 row = by_event ? i % nr_rows : i / nr_events;
		u32 event = by_event ? i / nr_rows : i % nr_events;

		if (counts->events.at[event].shown_as == event &&
		    !(counts->events.at[event].tool && row))
			print_line(counts, line, row, event);
	}
}

static void append_target(GString *text, const struct capture_options *target)
{
	if (target->pids.nr || target->tids.nr) {
		g_string_append(text, target->pids.nr ? "process id '" : "thread id '");
		vec__for_each(pid, &target->pids)
			g_string_append_printf(text, "%d,", *pid);
		vec__for_each(tid, &target->tids)
			g_string_append_printf(text, "%d,", *tid);
		g_string_truncate(text, text->len - 1);
	} else if (target->cpus) {
		g_string_append_printf(text, "'CPU(s) %s", target->cpus);
	} else if (target->all_cpus) {
		g_string_append(text, "'system wide");
	} else {
		for (char **word = target->command; *word; word++)
			text__append_printable(
				g_string_append_c(text, word == target->command ? '\'' : ' '),
				*word);
	}
	g_string_append_c(text, '\'');
}

static void print_heading(const struct counts *counts)
{
	g_autoptr(GString) text = g_string_new(NULL);

	append_target(text, &counts->options->capture);
	if (counts->durations.nr > 1)
		g_string_append_printf(text, " (%u runs)", counts->durations.nr);
	fprintf(counts->options->out, "\n Performance counter stats for %s:\n\n", text->str);
}

/* Each run has a bar of one mark, and of one more for every 5% that it lies from the mean. */
static void print_table(const struct counts *counts, int decimals)
{
	double mean = counts->times[TOOL_DURATION].mean / NSEC_PER_SEC;
	int indent = MAX(16 - decimals, 0);
	FILE *out = counts->options->out;

	fprintf(out, "%*s# Table of individual measurements:\n", indent, "");
	vec__for_each(duration, &counts->durations) {
		double seconds = (double)*duration / NSEC_PER_SEC;

		fprintf(out, " %17.*f (%+.*f) ", decimals, seconds, decimals, seconds - mean);
		for (int marks = 1 + (int)MIN(20 * fabs(seconds - mean) / seconds, 60); marks;
		     marks--)
			fputc('#', out);
		fputc('\n', out);
	}
	fprintf(out, "\n%*s# Final result:\n", indent, "");
}

static void print_mean_time(const struct counts *counts)
{
	const struct series *duration = &counts->times[TOOL_DURATION];
	double error = series__error(duration) / NSEC_PER_SEC;
	int decimals = 2 + (error > 1 ? 0 : (int)ceil(-log10(MAX(error, 1e-7))));

	if (counts->options->table)
		print_table(counts, decimals);
	fprintf(counts->options->out, " %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n",
		decimals, duration->mean / NSEC_PER_SEC, decimals, error, noise_percent(duration));
}

static bool lacked_a_counter(const struct counts *counts)
{
	vec__for_each(cell, &counts->cells)
		if (cell->enabled.mean && !cell->running.mean)
			return true;
	return false;
}

static void print_footer(const struct counts *counts)
{
	const struct series *times = counts->times;
	FILE *out = counts->options->out;

	fputs(counts->events.nr ? "\n" : "", out);
	if (counts->durations.nr > 1)
		print_mean_time(counts);
	else
		fprintf(out, " %17.9f seconds time elapsed\n", times[TOOL_DURATION].mean / 1e9);
	if (counts->durations.nr == 1 && capture_options__launch(&counts->options->capture))
		fprintf(out, "\n %17.9f seconds user\n %17.9f seconds sys\n\n",
			times[TOOL_USER_TIME].mean / 1e9, times[TOOL_SYSTEM_TIME].mean / 1e9);
	fputc('\n', out);
	if (lacked_a_counter(counts))
		fprintf(out,
			"Some events never got a counter: count fewer, or use smaller groups.%s\n",
			kernel_setting("nmi_watchdog", 0) ?
				"\nThe NMI watchdog holds one: sudo sysctl kernel.nmi_watchdog=0" :
				"");
}

static void print_in_locale(const struct counts *counts, const char *time)
{
	/* Text for people has the user's separators. What programs read never does. */
	bool for_people = is_text(counts->options);
	locale_t locale = for_people ? newlocale(LC_NUMERIC_MASK, "", NULL) : NULL;
	locale_t before = uselocale(locale);

	if (for_people && !time)
		print_heading(counts);
	print_lines(counts, time);
	if (for_people && !time)
		print_footer(counts);
	uselocale(before);
	if (locale)
		freelocale(locale);
	fflush(counts->options->out);
}

void counts__print(const struct counts *counts)
{
	const struct stat_options *options = counts->options;

	print_in_locale(counts, options->interval && options->separator && !options->json ?
					"summary" :
					NULL);
}

void counts__print_interval(const struct counts *counts, u64 number, u64 time)
{
	const struct stat_options *options = counts->options;
	g_autofree char *seconds =
		g_strdup_printf("%" PRIu64 ".%09" PRIu64, time / NSEC_PER_SEC, time % NSEC_PER_SEC);

	if (is_text(options) && !(number % INTERVALS_PER_HEADING))
		fprintf(options->out, "#           time %s%18s unit events\n",
			split_styles[options->split].heading, "counts");
	print_in_locale(counts, seconds);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Writes one HTML page that holds the files of page/ and the profile, which page/model.js reads. */
#include "util/export/html.h"

#include "util/base/base64.h"
#include "util/base/gzip.h"
#include "util/base/embed.h"
#include "util/base/json.h"

#define MAX_SLICES 1000
/* A finer timeline would show the gaps between samples. */
#define SAMPLES_PER_SLICE 4

#define PAGE_FILE(name) EMBEDDED_FILE("util/export/page/" name)

EMBED(page_style, PAGE_FILE("style.css"));
EMBED(page_body, PAGE_FILE("body.html"));
EMBED(page_script, PAGE_FILE("model.js") PAGE_FILE("look.js") PAGE_FILE("graph.js")
			   PAGE_FILE("timeline.js") PAGE_FILE("table.js") PAGE_FILE("page.js"));

struct html_page {
	const struct export_job *job;
	const struct stack_set *stacks;
	/* This is NULL unless the page compares two profiles. */
	const struct diff *diff;
	u64 start;
	u64 slice_time;
	u32 slices;
	struct json_writer json;
};

/* A row holds the samples of one stack in one thread and one slice of time. */
struct page_row {
	u32 node;
	/* This is the node that gets the self cost: @node, or the one that it is inlined into. */
	u32 host;
	u32 thread;
	u32 slice;
	u64 old;

	struct cost cost;
};

typedef INTERN(struct page_row) cell_table;

/* There is a timeline only if every event has one. */
static void choose_slices(struct html_page *page)
{
	u64 first = UINT64_MAX, last = 0, samples = 0;

	page->slices = page->slice_time = 1;
	vec__for_each(series, &page->stacks->series) {
		if (series->rows.nr && !series->timed)
			return;
		vec__for_each(row, &series->rows) {
			first = MIN(first, stack_row__start(row));
			last = MAX(last, row->time);
		}
		samples = MAX(samples,
			      metric__is_wall_time(series->metric) ? UINT32_MAX : series->rows.nr);
	}
	vec__for_each(point, &page->stacks->profile->live_heap) {
		first = MIN(first, point->time);
		last = MAX(last, point->time);
		samples = UINT32_MAX;
	}
	if (first >= last)
		return;
	page->start = first;
	page->slices = CLAMP(samples / SAMPLES_PER_SLICE, 2, MAX_SLICES);
	page->slice_time = (last - first) / page->slices + 1;
}

static bool add_cell(cell_table *cells, struct page_row cell, struct cost cost)
{
	u32 id = intern_by(cells, cost, &cell);

	if (id != NO_ID)
		cost__add(&cells->at[id].cost, cost);
	return id != NO_ID;
}

/* Each slice gets its part of an interval, and the last one counts it as a sample. */
static bool add_cells(cell_table *cells, const struct html_page *page,
		      const struct metric_series *series, bool old)
{
	vec__for_each(row, &series->rows) {
		struct page_row cell = { row->path, row->host,
					 page->stacks->contexts.at[row->context].thread,
					 .old = old };
		u64 from = page->slices > 1 ? stack_row__start(row) - page->start : 0;
		u64 to = page->slices > 1 ? row->time - page->start : 0;
		struct cost left = row->cost;

		for (cell.slice = from / page->slice_time; cell.slice < to / page->slice_time;
		     cell.slice++) {
			u64 part = (cell.slice + 1) * page->slice_time - from;

			if (!add_cell(cells, cell, (struct cost){ part }))
				return false;
			left.value -= part;
			from += part;
		}
		if (!add_cell(cells, cell, left))
			return false;
	}
	return true;
}

#define write_column(json, name, item, vec, value)                                                 \
	json__column(json, name, item, vec, json__count(json, NULL, value))

static void write_cells(struct json_writer *json, const cell_table *cells)
{
	json__begin_object(json, "rows");
	write_column(json, "node", cell, cells, cell->node);
	write_column(json, "host", cell, cells, cell->host);
	write_column(json, "thread", cell, cells, cell->thread);
	write_column(json, "slice", cell, cells, cell->slice);
	write_column(json, "old", cell, cells, cell->old);
	write_column(json, "value", cell, cells, cell->cost.value);
	write_column(json, "samples", cell, cells, cell->cost.samples);
	json__end_object(json);
}

/* In a comparison, the rows of the first series are added as the old ones. */
static bool write_metric(struct html_page *page, u32 index)
{
	const struct metric_series *all = page->stacks->series.at, *series = &all[index];
	bool has_old = page->diff && index;
	cell_table cells = {};
	bool ok = add_cells(&cells, page, series, false) &&
		  (!has_old || add_cells(&cells, page, all, true));

	json__begin_object(&page->json, NULL);
	json__text(&page->json, "name", series->metric->name);
	json__text(&page->json, "unit", series->metric->unit);
	json__bool(&page->json, "sampled", series->metric->sampled);
	write_cells(&page->json, &cells);
	json__end_object(&page->json);
	intern__release(&cells);
	return ok;
}

static bool write_metrics(struct html_page *page)
{
	const struct stack_set *stacks = page->stacks;
	bool ok = true;

	json__begin_array(&page->json, "metrics");
	for (u32 i = 0; ok && i < stacks->series.nr; i++)
		if (!page->diff || i == stacks->chosen)
			ok = write_metric(page, i);
	json__end_array(&page->json);
	return ok;
}

static void write_nodes(struct json_writer *json, const struct stack_set *stacks)
{
	json__begin_object(json, "nodes");
	write_column(json, "parent", path, &stacks->paths, path->parent);
	write_column(json, "function", path, &stacks->paths, path->step);
	json__end_object(json);
}

static void write_function(struct json_writer *json, const struct function *function, u32 object)
{
	bool synthetic = function->flags & FUNCTION_SYNTHETIC;

	json__begin_object(json, NULL);
	json__text(json, "name", function->name);
	json__count(json, "object", object);
	if (*function->file)
		json__text(json, "file", function->file);
	if (function->flags & FUNCTION_INLINED)
		json__bool(json, "inlined", true);
	if (synthetic)
		json__bool(json, "synthetic", true);
	if (synthetic && !strcmp(function->name, "[truncated]"))
		json__bool(json, "truncated", true);
	json__end_object(json);
}

static bool write_functions_and_objects(struct json_writer *json, const struct stack_set *stacks)
{
	INTERN(u32) dsos = {};
	u32 object = 0;

	json__begin_array(json, "functions");
	for (u32 step = 0; object != NO_ID && step < stacks->steps.nr; step++) {
		const struct function *function = stack_set__function(stacks, step);

		object = intern(&dsos, &function->dso);
		write_function(json, function, object);
	}
	json__end_array(json);
	json__begin_array(json, "objects");
	vec__for_each(id, &dsos) {
		json__begin_object(json, NULL);
		json__text(json, "name", stacks->profile->dsos.at[*id].name);
		json__bool(json, "kernel", stacks->profile->dsos.at[*id].kernel);
		json__end_object(json);
	}
	json__end_array(json);
	intern__release(&dsos);
	return object != NO_ID;
}

static void write_threads(struct json_writer *json, const struct stack_set *stacks)
{
	json__begin_array(json, "threads");
	for (u32 thread = 0; thread < stacks->threads.nr; thread++) {
		g_autofree char *name = stack_set__thread_name(stacks, thread);

		json__begin_object(json, NULL);
		json__text(json, "name", name);
		json__integer(json, "pid", stacks->threads.at[thread]->pid);
		json__end_object(json);
	}
	json__end_array(json);
}

static void write_notes(struct html_page *page)
{
	const GPtrArray *notes = page->stacks->notes;
	struct json_writer *json = &page->json;

	json__begin_array(json, "notes");
	if (page->diff && page->diff->shares)
		json__text(json, NULL, "Shares: the costs before are scaled to the total after");
	if (page->diff && page->diff->spread.sigmas)
		json__text(
			json, NULL,
			"costs are sums over the later runs, and grey covers sampling noise alone");
	for (guint i = 0; page->diff && i < page->diff->notes->len; i++)
		json__text(json, NULL, page->diff->notes->pdata[i]);
	for (guint i = 0; i < notes->len; i++)
		json__text(json, NULL, notes->pdata[i]);
	json__end_array(json);
}

/* The page has the sums of each side's runs, and the sides may differ in their number. */
static double old_scale(const struct diff *diff)
{
	return diff->before_scale * diff->nr_runs[DIFF_AFTER] / diff->nr_runs[DIFF_BEFORE];
}

/* Writes the greatest size of the live heap in each slice. */
static void write_live_heap(struct html_page *page)
{
	const struct profile *profile = page->stacks->profile;
	u32 next = 0;

	json__begin_array(&page->json, "liveHeap");
	for (u64 slice = 0; page->slices > 1 && profile->live_heap.nr && slice < page->slices;
	     slice++) {
		const struct heap_point *points = profile->live_heap.at;
		u64 end = page->start + (slice + 1) * page->slice_time;
		u64 most = next ? points[next - 1].bytes : 0;

		for (; next < profile->live_heap.nr && points[next].time < end; next++)
			most = MAX(most, points[next].bytes);
		json__count(&page->json, NULL, most);
	}
	json__end_array(&page->json);
}

static bool write_data(struct html_page *page)
{
	const struct diff *diff = page->diff;
	bool by_samples = page->job->options.weight == EXPORT_WEIGHT_SAMPLES, ok;
	struct json_writer *json = &page->json;

	json__begin_object(json, NULL);
	json__text(json, "title", export_job__title(page->job));
	write_notes(page);
	write_threads(json, page->stacks);
	write_nodes(json, page->stacks);
	ok = write_functions_and_objects(json, page->stacks) && write_metrics(page);
	json__count(json, "metric", diff ? 0 : page->stacks->chosen);
	json__text(json, "weight", by_samples ? "samples" : "period");
	json__count(json, "slices", page->slices);
	json__count(json, "sliceTime", page->slice_time);
	write_live_heap(page);
	json__bool(json, "comparison", diff);
	json__real(json, "noiseSigmas", diff ? diff->noise_sigmas : 0);
	json__real(json, "maxPeriod", diff ? diff->max_period : 0);
	json__real(json, "oldScale", diff ? old_scale(diff) : 1);
	json__end_object(json);
	return ok;
}

/* The data is gzipped JSON in base64, which is small and has nothing that looks like markup. */
static bool write_encoded_data(struct html_page *page)
{
	FILE *base64 = base64__open(page->job->out);
	FILE *gzip = page->json.out = base64 ? gzip__open(base64) : NULL;
	bool ok = gzip && write_data(page);

	if (gzip)
		fclose(gzip);
	if (base64)
		fclose(base64);
	return ok;
}

static bool write_page(const struct export_job *job, const struct diff *diff, GError **err)
{
	const struct stack_set_options wanted = { STEP_FUNCTION, .all_metrics = true,
						  .restated = true, .timed = true };
	AUTO(stack_set) *stacks = export_job__stacks(job, wanted, err);
	struct html_page page = { job, stacks, diff };

	if (!stacks)
		return false;
	choose_slices(&page);
	fprintf(job->out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n<title>perf-sf</title>\n"
		"<style>\n%s</style>\n</head>\n<body>\n%s"
		"<script id=\"profile\" type=\"application/gzip\">",
		page_style, page_body);
	if (!write_encoded_data(&page))
		return fail_memory(err);
	fprintf(job->out, "</script>\n<script>\n\"use strict\";\n%s</script>\n</body>\n</html>\n",
		page_script);
	return true;
}

bool html__write_diff(const struct diff *diff, const char *const *names, FILE *out, GError **err)
{
	g_autofree char *title = g_strdup_printf("%s → %s", names[DIFF_BEFORE], names[DIFF_AFTER]);
	const struct export_job job = {
		.profile = diff->profile,
		.options = { .title = title, .weight = EXPORT_WEIGHT_PERIOD },
		.metric = DIFF_AFTER,
		.out = out,
	};

	return write_page(&job, diff, err);
}

static bool write_html(const struct export_job *job, GError **err)
{
	return write_page(job, NULL, err);
}

const struct exporter html_exporter = {
	.name = "html",
	.file_names = { "*.html", "*.htm" },
	.default_weight = EXPORT_WEIGHT_PERIOD,
	.wants.timeline = true,
	.write = write_html,
};

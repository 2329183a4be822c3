// SPDX-License-Identifier: GPL-2.0-only
/* One page that holds the files of page/ and the profile, in the form that page/model.js reads. */
#include "util/export/html.h"

#include "util/base/json.h"
#include "util/export/gzip.h"
#include "util/export/stacks.h"

#define MAX_SLICES 1000
/* A finer timeline would show the gaps between samples. */
#define SAMPLES_PER_SLICE 4

#define PAGE_FILE(name) ".incbin \"util/export/page/" name "\"\n"
#define EMBED(symbol, files)                                                                       \
	__asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection");              \
	extern const char symbol[] __attribute__((visibility("hidden")))

EMBED(page_style, PAGE_FILE("style.css"));
EMBED(page_body, PAGE_FILE("body.html"));
EMBED(page_script, PAGE_FILE("model.js") PAGE_FILE("look.js") PAGE_FILE("graph.js")
			   PAGE_FILE("timeline.js") PAGE_FILE("table.js") PAGE_FILE("page.js"));

struct page {
	const struct export_job *job;
	const struct stacks *stacks;
	/* NULL unless the page compares two profiles. */
	const struct diff *diff;
	u64 start;
	u64 slice_time;
	u32 slices;
};

/* The samples of one stack in one thread and slice of time. */
struct cell {
	u32 node;
	u32 thread;
	u32 slice;
	u32 old;

	struct cost cost;
};

typedef INTERN(struct cell) cell_table;

/* There is a timeline only if every event has one. */
static void choose_slices(struct page *page)
{
	u64 first = UINT64_MAX, last = 0, samples = 0;

	page->slices = page->slice_time = 1;
	vec__for_each(series, &page->stacks->series) {
		if (series->rows.nr && !series->timed)
			return;
		vec__for_each(row, &series->rows) {
			first = MIN(first, row->time);
			last = MAX(last, row->time);
		}
		samples = MAX(samples, series->rows.nr);
	}
	if (first >= last)
		return;
	page->start = first;
	page->slices = CLAMP(samples / SAMPLES_PER_SLICE, 2, MAX_SLICES);
	page->slice_time = (last - first) / page->slices + 1;
}

static bool add_cells(cell_table *cells, const struct page *page, const struct series *series,
		      bool old)
{
	vec__for_each(row, &series->rows) {
		struct cell cell = {
			.node = row->path,
			.thread = page->stacks->contexts.at[row->context].thread,
			.slice =
				page->slices > 1 ? (row->time - page->start) / page->slice_time : 0,
			.old = old,
		};
		u32 id = intern_by(cells, cost, &cell);

		if (id == NO_ID)
			return false;
		cost__add(&cells->at[id].cost, row->cost);
	}
	return true;
}

static json_t *describe_cells(const cell_table *cells)
{
	json_t *node = json_array(), *thread = json_array(), *slice = json_array();
	json_t *old = json_array(), *value = json_array(), *samples = json_array();

	vec__for_each(cell, cells) {
		json__append(&node, json_integer(cell->node));
		json__append(&thread, json_integer(cell->thread));
		json__append(&slice, json_integer(cell->slice));
		json__append(&old, json_integer(cell->old));
		json__append(&value, json__count(cell->cost.value));
		json__append(&samples, json__count(cell->cost.samples));
	}
	return json_pack("{so so so so so so}", "node", node, "thread", thread, "slice", slice,
			 "old", old, "value", value, "samples", samples);
}

/* @old may be NULL. */
static json_t *describe_metric(const struct page *page, const struct series *series,
			       const struct series *old)
{
	const struct metric *metric = series->metric;
	cell_table cells = {};
	bool added = add_cells(&cells, page, series, false) &&
		     (!old || add_cells(&cells, page, old, true));
	json_t *rows = added ? describe_cells(&cells) : NULL;

	intern__release(&cells);
	return json_pack("{so so sb so}", "name", json__text(metric->name), "unit",
			 json__text(metric->unit), "sampled", metric->sampled, "rows", rows);
}

static json_t *describe_metrics(const struct page *page)
{
	const struct stacks *stacks = page->stacks;
	const struct series *chosen = &stacks->series.at[stacks->chosen];
	json_t *metrics = json_array();

	if (page->diff)
		json__append(&metrics, describe_metric(page, chosen,
						       stacks->chosen ? stacks->series.at : NULL));
	for (u32 i = 0; !page->diff && i < stacks->series.nr; i++)
		json__append(&metrics, describe_metric(page, &stacks->series.at[i], NULL));
	return metrics;
}

static json_t *describe_nodes(const struct stacks *stacks)
{
	json_t *parents = json_array(), *functions = json_array();

	vec__for_each(path, &stacks->paths) {
		json__append(&parents, json_integer(path->parent));
		json__append(&functions, json_integer(path->step));
	}
	return json_pack("{so so}", "parent", parents, "function", functions);
}

static json_t *describe_function(const struct function *function, u32 object)
{
	bool synthetic = function->flags & FUNCTION_SYNTHETIC;

	return json_pack("{so si so* so* so* so*}", "name", json__text(function->name), "object",
			 object, "file", *function->file ? json__text(function->file) : NULL,
			 "inlined", function->flags & FUNCTION_INLINED ? json_true() : NULL,
			 "synthetic", synthetic ? json_true() : NULL, "truncated",
			 synthetic && !strcmp(function->name, "[truncated]") ? json_true() : NULL);
}

/* Also appends to @objects those that the functions are in. */
static json_t *describe_functions(const struct stacks *stacks, json_t **objects)
{
	json_t *functions = json_array();
	INTERN(u32) dsos = {};

	for (u32 step = 0; step < stacks->steps.nr; step++) {
		const struct function *function = stacks__function(stacks, step);
		u32 object = intern(&dsos, &function->dso);

		json__append(&functions,
			     object == NO_ID ? NULL : describe_function(function, object));
	}
	vec__for_each(id, &dsos) {
		const struct dso *dso = &stacks->profile->dsos.at[*id];

		json__append(objects, json_pack("{so sb}", "name", json__text(dso->name), "kernel",
						dso->kernel));
	}
	intern__release(&dsos);
	return functions;
}

static json_t *describe_threads(const struct stacks *stacks)
{
	json_t *threads = json_array();

	for (u32 thread = 0; thread < stacks->threads.nr; thread++) {
		g_autofree char *name = stacks__thread_name(stacks, thread);

		json__append(&threads, json_pack("{so si}", "name", json__text(name), "pid",
						 stacks->threads.at[thread]->pid));
	}
	return threads;
}

static json_t *describe_notes(const struct page *page)
{
	const GPtrArray *notes = page->stacks->notes;
	json_t *list = json_array();

	if (page->diff && page->diff->shares)
		json__append(&list,
			     json_string("Shares: the costs before are scaled to the total after"));
	for (guint i = 0; page->diff && i < page->diff->notes->len; i++)
		json__append(&list, json__text(page->diff->notes->pdata[i]));
	for (guint i = 0; i < notes->len; i++)
		json__append(&list, json__text(notes->pdata[i]));
	return list;
}

static json_t *describe_page(const struct page *page)
{
	const struct stacks *stacks = page->stacks;
	const struct diff *diff = page->diff;
	bool by_samples = page->job->options.weight == EXPORT_WEIGHT_SAMPLES;
	json_t *objects = json_array();
	json_t *functions = describe_functions(stacks, &objects);

	return json_pack("{so so so so so so so si ss si so sb sf sf}", "title",
			 json__text(export_job__title(page->job)), "notes", describe_notes(page),
			 "objects", objects, "functions", functions, "threads",
			 describe_threads(stacks), "nodes", describe_nodes(stacks), "metrics",
			 describe_metrics(page), "metric", diff ? 0 : stacks->chosen, "weight",
			 by_samples ? "samples" : "period", "slices", page->slices, "sliceTime",
			 json__count(page->slice_time), "comparison", !!diff, "noiseSigmas",
			 diff ? diff->noise_sigmas : 0.0, "oldScale",
			 diff ? diff->before_scale : 1.0);
}

/* Gzipped JSON in base64: small, and with nothing in it that could be taken for markup. */
static char *encode(json_t *document)
{
	g_autofree char *packed = NULL;
	size_t size = 0;
	FILE *memory = open_memstream(&packed, &size);
	FILE *gzip = memory ? gzip__open(memory) : NULL;
	bool written = gzip && json__write(json_incref(document), gzip, JSON_COMPACT, NULL);

	json_decref(document);
	if (gzip)
		fclose(gzip);
	if (memory) {
		written &= !ferror(memory);
		written &= !fclose(memory);
	}
	return written ? g_base64_encode((const u8 *)packed, size) : NULL;
}

static bool write_page(const struct export_job *job, const struct diff *diff, GError **err)
{
	const struct stacks_options wanted = { STEP_FUNCTION, .all_metrics = true, .restated = true,
					       .timed = true };
	AUTO(stacks) *stacks = stacks__new(job, &wanted, err);
	struct page page = { job, stacks, diff };
	g_autofree char *data = NULL;

	if (!stacks)
		return false;
	choose_slices(&page);
	data = encode(describe_page(&page));
	if (!data)
		return fail_memory(err);
	fprintf(job->out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n<title>perf-sf</title>\n"
		"<style>\n%s</style>\n</head>\n<body>\n%s"
		"<script id=\"profile\" type=\"application/gzip\">%s</script>\n"
		"<script>\n\"use strict\";\n%s</script>\n</body>\n</html>\n",
		page_style, page_body, data, page_script);
	return true;
}

bool html__write_diff(const struct diff *diff, const char *title, FILE *out, GError **err)
{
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

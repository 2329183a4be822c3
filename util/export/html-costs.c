// SPDX-License-Identifier: GPL-2.0-only
/* Writes the page's costs by stack, thread and time, and the waits with their wakers. */
#include "util/analyze/select/thread-names.h"
#include "util/export/html-page.h"

#define MAX_SLICES 1000
/* A finer timeline would show the gaps between samples. */
#define SAMPLES_PER_SLICE 4

/* A row holds the samples of one stack in one thread and one slice of time. */
struct page_row {
	u32 node;
	/* This is the node that gets the self cost: @node, or the one that it is inlined into. */
	u32 host;
	u32 thread;
	u32 slice;

	struct cost cost;
};

typedef INTERN(struct page_row) cell_table;

/* A track cannot show more than one wait for each slice, so it has the longest that ends there. */
struct page_wait {
	u32 thread;
	u32 slice;

	const struct stack_row *row;
	/* This is NULL if the waker is unknown, or is not selected. */
	const struct stack_row *waker;
};

typedef INTERN(struct page_wait) wait_table;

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
		      const struct metric_series *series)
{
	vec__for_each(row, &series->rows) {
		struct page_row cell = { row->path, row->host,
					 page->stacks->contexts.at[row->context].thread };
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

static int compare_cells(const void *left, const void *right, void *unused)
{
	const struct page_row *a = left, *b = right;

	return FIRST_DIFFERENCE(COMPARE(a->node, b->node), COMPARE(a->host, b->host),
				COMPARE(a->thread, b->thread), COMPARE(a->slice, b->slice));
}

/* In the order of their nodes, the page adds the rows up without missing the CPU's cache. */
static void write_cells(struct json_writer *json, cell_table *cells)
{
	vec__sort(cells, compare_cells, NULL);
	json__begin_object(json, "rows");
	write_column(json, "node", cell, cells, cell->node);
	write_column(json, "host", cell, cells, cell->host);
	write_column(json, "thread", cell, cells, cell->thread);
	write_column(json, "slice", cell, cells, cell->slice);
	write_column(json, "value", cell, cells, cell->cost.value);
	write_column(json, "samples", cell, cells, cell->cost.samples);
	json__end_object(json);
}

static const char *description_of(const struct metric *metric)
{
	if (!strcmp(metric->name, METRIC_RUNNABLE))
		return "Time spent waiting for a CPU";
	if (!strcmp(metric->name, METRIC_WAKER))
		return "Time spent blocked, by the stack that ended the wait";
	if (!strcmp(metric->name, METRIC_BLOCKED))
		return "Time spent blocked";
	if (!strcmp(metric->name, METRIC_UNSAMPLED))
		return "Time on the CPU that no sample stands for";
	return metric->description;
}

/* A comparison has one event, with the rows of both sides. */
static bool write_metric(struct html_page *page, const struct metric_series *series)
{
	const struct metric_series *before = page->stacks->series.at;
	const struct metric *metric = series->metric;
	bool has_wall = profile__find_metric(page->stacks->profile, METRIC_WALL, NULL) != NO_ID;
	const char *description = description_of(metric);
	cell_table cells = {};
	bool ok = add_cells(&cells, page, series) &&
		  (!page->comparison || series == before || add_cells(&cells, page, before));

	if (!*description && has_wall && g_str_has_prefix(metric->name, "cpu-clock"))
		description = "The samples of time on the CPU";
	json__begin_object(&page->json, NULL);
	json__text(&page->json, "name", metric->name);
	json__text(&page->json, "description", description);
	json__text(&page->json, "unit", metric->unit);
	json__bool(&page->json, "sampled", metric->sampled && !metric__is_wall_time(metric));
	write_cells(&page->json, &cells);
	json__end_object(&page->json);
	intern__release(&cells);
	return ok;
}

/* on-cpu and off-cpu restate these two under plainer names. */
static bool is_redundant(const struct metric *metric)
{
	return !strcmp(metric->name, METRIC_BLOCKED) || !strcmp(metric->name, METRIC_UNSAMPLED);
}

static bool write_metrics(struct html_page *page)
{
	const struct stack_set *stacks = page->stacks;
	u32 written = 0, chosen = 0;

	json__begin_array(&page->json, "metrics");
	vec__for_each(series, &stacks->series) {
		if (series == &stacks->series.at[stacks->chosen])
			chosen = written;
		else if (page->comparison || is_redundant(series->metric))
			continue;
		if (!write_metric(page, series))
			return false;
		written++;
	}
	json__end_array(&page->json);
	json__count(&page->json, "metric", chosen);
	return true;
}

static void write_threads(struct json_writer *json, const struct stack_set *stacks)
{
	json__begin_array(json, "threads");
	for (u32 thread = 0; thread < stacks->threads.nr; thread++) {
		const struct context *context = stacks->threads.at[thread];
		g_autofree char *name = stack_set__thread_name(stacks, thread);
		const char *process = thread_names__get(stacks->thread_names, true, context->pid);

		json__begin_object(json, NULL);
		json__text(json, "name", name);
		json__text(json, "process", *process ? process : UNKNOWN_NAME);
		json__integer(json, "pid", context->pid);
		json__integer(json, "tid", context->tid);
		json__end_object(json);
	}
	json__end_array(json);
}

/* A wait's context names the thread that woke it, unless a timer or the like did. */
static bool may_have_woken(const struct context *waker, const struct context *wait)
{
	char tid[32];

	g_snprintf(tid, sizeof(tid), " (tid %d) in ", waker->tid);
	return waker->tid > 0 ? strstr(wait->waker, tid) != NULL : *wait->waker == '[';
}

/* A waker's sample covers the same time as the wait. *@next passes the earlier ones. */
static const struct stack_row *find_waker(const struct stack_set *stacks,
					  const struct metric_series *wakers, u32 *next,
					  const struct stack_row *wait)
{
	const struct stack_row *found = NULL;

	while (*next < wakers->rows.nr && wakers->rows.at[*next].time < wait->time)
		++*next;
	for (u32 i = *next; i < wakers->rows.nr && wakers->rows.at[i].time == wait->time; i++) {
		if (wakers->rows.at[i].cost.value != wait->cost.value ||
		    !may_have_woken(stacks->contexts.at[wakers->rows.at[i].context].context,
				    stacks->contexts.at[wait->context].context))
			continue;
		/* A selection of times can cut several waits to the same interval. */
		if (found)
			return NULL;
		found = &wakers->rows.at[i];
	}
	return found;
}

static bool gather_waits(wait_table *waits, const struct html_page *page)
{
	const struct stack_set *stacks = page->stacks;
	const struct metric_series *blocked = stack_set__series(stacks, METRIC_OFF_CPU);
	const struct metric_series *wakers = stack_set__series(stacks, METRIC_WAKER);
	u32 next = 0;

	if (!blocked || page->slices < 2)
		return true;
	vec__for_each(row, &blocked->rows) {
		const struct stack_set_context *in = &stacks->contexts.at[row->context];
		const char *woken_by = in->context->waker;
		struct page_wait wait = { in->thread, (row->time - page->start) / page->slice_time,
					  row };
		u32 id;

		if (wakers && *woken_by && strcmp(woken_by, UNKNOWN_NAME))
			wait.waker = find_waker(stacks, wakers, &next, row);
		id = intern_by(waits, row, &wait);
		if (id == NO_ID)
			return false;
		if (row->cost.value > waits->at[id].row->cost.value)
			waits->at[id] = wait;
	}
	return true;
}

static bool write_waits(struct html_page *page)
{
	const struct stack_set_context *contexts = page->stacks->contexts.at;
	struct json_writer *json = &page->json;
	wait_table waits = {};
	bool ok = gather_waits(&waits, page);

	json__begin_object(json, "waits");
	write_column(json, "thread", wait, &waits, wait->thread);
	write_column(json, "start", wait, &waits, stack_row__start(wait->row) - page->start);
	write_column(json, "end", wait, &waits, wait->row->time - page->start);
	write_column(json, "node", wait, &waits, wait->row->path);
	write_column(json, "host", wait, &waits, wait->row->host);
	json__column(json, "waker", wait, &waits,
		     json__text(json, NULL, contexts[wait->row->context].context->waker));
	json__column(json, "wakerThread", wait, &waits,
		     json__integer(json, NULL,
				   wait->waker ? (s64)contexts[wait->waker->context].thread : -1));
	json__column(json, "wakerNode", wait, &waits,
		     json__integer(json, NULL, wait->waker ? (s64)wait->waker->path : -1));
	json__column(json, "wakerHost", wait, &waits,
		     json__integer(json, NULL, wait->waker ? (s64)wait->waker->host : -1));
	json__end_object(json);
	intern__release(&waits);
	return ok;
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

bool html_page__write_costs(struct html_page *page)
{
	choose_slices(page);
	json__count(&page->json, "slices", page->slices);
	json__count(&page->json, "sliceTime", page->slice_time);
	write_threads(&page->json, page->stacks);
	write_live_heap(page);
	return write_metrics(page) && write_waits(page);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Writes each thread's samples and markers for the Firefox Profiler. */
#include "util/analyze/select/thread-names.h"
#include "util/base/clock.h"
#include "util/export/firefox.h"

/* The profiler takes a sample for an instant, so a long wait is written as several. */
#define MAX_PARTS 2000
#define PHASE_INSTANT 0
#define PHASE_INTERVAL 1

struct firefox_entry {
	const struct metric_series *series;
	const struct stack_row *row;
	u32 thread;
	u64 time, weight, cpu;
};

typedef VEC(struct firefox_entry) entry_list;

struct entry_range {
	const struct firefox_entry *at;
	u32 nr;
};

static const struct metric_series *chosen_series(const struct firefox_file *file)
{
	return &file->stacks->series.at[file->stacks->chosen];
}

static bool shows_wall(const struct firefox_file *file)
{
	return !strcmp(chosen_series(file)->metric->name, METRIC_WALL);
}

const struct metric_series *firefox_file__cpu_series(const struct firefox_file *file)
{
	const struct metric_series *chosen = chosen_series(file);
	const char *name = chosen->metric->name;

	if (shows_wall(file))
		return stack_set__series(file->stacks, METRIC_ON_CPU);
	return strstr(name, "-clock") || strstr(name, "cycles") || !strcmp(name, METRIC_ON_CPU) ?
		       chosen :
		       NULL;
}

static bool is_wait(const struct metric *metric)
{
	return !strcmp(metric->name, METRIC_OFF_CPU) || !strcmp(metric->name, METRIC_RUNNABLE);
}

static struct firefox_entry entry_of(const struct firefox_file *file,
				     const struct metric_series *series,
				     const struct stack_row *row)
{
	/* Without a timeline, the rows are set out a millisecond apart. */
	u64 time =
		series->timed ? row->time : file->start + (row - series->rows.at) * NSEC_PER_MSEC;

	return (struct firefox_entry){ series, row, file->stacks->contexts.at[row->context].thread,
				       time, export_job__weigh(file->job, row->cost) };
}

static bool add_samples(entry_list *samples, const struct firefox_file *file,
			const struct metric_series *series)
{
	const struct profile *profile = file->stacks->profile;
	u64 longest =
		MAX((profile->last_time - profile->first_time) / MAX_PARTS + 1, NSEC_PER_MSEC);
	bool is_cpu = series == firefox_file__cpu_series(file);

	vec__for_each(row, &series->rows) {
		struct firefox_entry entry = entry_of(file, series, row);
		bool splits = row->is_interval && file->job->options.weight == EXPORT_WEIGHT_PERIOD;

		for (u64 left = row->cost.value, part; left; left -= part) {
			part = splits ? MIN(left, longest) : left;
			entry.weight = splits ? part : entry.weight;
			entry.cpu = is_cpu ? part : 0;
			if (!vec__push(samples, entry))
				return false;
			entry.time -= part;
		}
	}
	return true;
}

static bool gather(entry_list *samples, entry_list *markers, const struct firefox_file *file)
{
	vec__for_each(series, &file->stacks->series) {
		bool is_shown = shows_wall(file) ?
					is_wait(series->metric) ||
						series == firefox_file__cpu_series(file) :
					series == chosen_series(file);

		if (is_shown && !add_samples(samples, file, series))
			return false;
		if (!series->timed || !(is_wait(series->metric) || series->metric->is_tracepoint))
			continue;
		vec__for_each(row, &series->rows)
			if (!vec__push(markers, entry_of(file, series, row)))
				return false;
	}
	return true;
}

static int compare_entries(const void *left, const void *right, void *unused)
{
	const struct firefox_entry *a = left, *b = right;

	return FIRST_DIFFERENCE(COMPARE(a->thread, b->thread), COMPARE(a->time, b->time),
				COMPARE(a->series, b->series), COMPARE(a->row->path, b->row->path));
}

static void write_time(struct firefox_file *file, const char *name, u64 time)
{
	json__real(&file->json, name, (double)(time - MIN(time, file->start)) / NSEC_PER_MSEC);
}

static const char *weight_type(const struct firefox_file *file)
{
	const struct metric *metric = chosen_series(file)->metric;

	if (metric->sampled && file->job->options.weight == EXPORT_WEIGHT_SAMPLES)
		return "samples";
	if (!strcmp(metric->unit, "nanoseconds"))
		return "tracing-ms";
	return strcmp(metric->unit, "bytes") ? "samples" : "bytes";
}

static void write_samples(struct firefox_file *file, const struct entry_range *samples)
{
	double unit = strcmp(weight_type(file), "tracing-ms") ? 1 : NSEC_PER_MSEC;
	struct json_writer *json = &file->json;

	json__begin_object(json, "samples");
	json__column(json, "stack", entry, samples, json__count(json, NULL, entry->row->path - 1));
	json__column(json, "time", entry, samples, write_time(file, NULL, entry->time));
	json__column(json, "weight", entry, samples,
		     json__real(json, NULL, (double)entry->weight / unit));
	json__text(json, "weightType", weight_type(file));
	if (firefox_file__cpu_series(file))
		json__column(json, "threadCPUDelta", entry, samples,
			     json__count(json, NULL, entry->cpu));
	json__count(json, "length", samples->nr);
	json__end_object(json);
}

static void write_marker_data(struct firefox_file *file, const struct firefox_entry *marker)
{
	const struct context *context = file->stacks->contexts.at[marker->row->context].context;
	bool waits = is_wait(marker->series->metric);
	struct json_writer *json = &file->json;

	json__begin_object(json, NULL);
	json__text(json, "type", waits ? "wait" : "tracepoint");
	json__count(json, "text",
		    firefox_file__string(file, waits ? context->waker : context->label));
	json__begin_object(json, "cause");
	json__integer(json, "tid", context->tid);
	json__count(json, "stack", marker->row->path - 1);
	json__end_object(json);
	json__end_object(json);
}

static void write_markers(struct firefox_file *file, const struct entry_range *markers)
{
	struct json_writer *json = &file->json;

	json__begin_object(json, "markers");
	json__column(
		json, "name", entry, markers,
		json__count(json, NULL, firefox_file__string(file, entry->series->metric->name)));
	json__column(json, "startTime", entry, markers,
		     write_time(file, NULL, stack_row__start(entry->row)));
	json__column(json, "endTime", entry, markers,
		     entry->row->is_interval ? write_time(file, NULL, entry->time) :
					       json__text(json, NULL, NULL));
	json__column(
		json, "phase", entry, markers,
		json__count(json, NULL, entry->row->is_interval ? PHASE_INTERVAL : PHASE_INSTANT));
	json__column(json, "category", entry, markers,
		     json__count(json, NULL,
				 is_wait(entry->series->metric) ? CATEGORY_WAIT : CATEGORY_KERNEL));
	json__column(json, "data", entry, markers, write_marker_data(file, entry));
	json__count(json, "length", markers->nr);
	json__end_object(json);
}

static void write_end(struct firefox_file *file, const char *name, u64 end)
{
	if (end)
		write_time(file, name, end);
	else
		json__text(&file->json, name, NULL);
}

/* @process may be NULL. */
static void write_identity(struct firefox_file *file, const struct context *context,
			   const struct recorded_process *process)
{
	const struct thread_names *names = file->stacks->thread_names;
	const char *name = thread_names__get(names, false, context->tid);
	g_autofree char *pid = g_strdup_printf("%d", context->pid);
	struct json_writer *json = &file->json;

	json__text(json, "name", *name ? name : UNKNOWN_NAME);
	json__text(json, "pid", pid);
	json__integer(json, "tid", context->tid);
	json__bool(json, "isMainThread", context->pid == context->tid);
	json__text(json, "processType", "default");
	json__text(json, "processName",
		   process ? file->stacks->profile->command_lines.at[process->command_line] :
			     thread_names__get(names, true, context->pid));
	write_time(file, "processStartupTime", process ? process->start : 0);
	write_time(file, "registerTime", process ? process->start : 0);
	write_end(file, "processShutdownTime", process ? process->end : 0);
	write_end(file, "unregisterTime", process ? process->end : 0);
	json__begin_array(json, "pausedRanges");
	json__end_array(json);
}

/* Returns the entries of @thread, which are the next ones from *@done on. */
static struct entry_range take_entries(const entry_list *list, u32 *done, u32 thread)
{
	u32 first = *done;

	while (*done < list->nr && list->at[*done].thread == thread)
		++*done;
	return (struct entry_range){ *done > first ? list->at + first : NULL, *done - first };
}

static void write_each_thread(struct firefox_file *file, const entry_list *all_samples,
			      const entry_list *all_markers)
{
	const struct stack_set *stacks = file->stacks;
	g_autoptr(GHashTable) processes = g_hash_table_new(g_int_hash, g_int_equal);
	u32 samples_done = 0, markers_done = 0;

	vec__for_each(process, &stacks->profile->processes)
		g_hash_table_insert(processes, &process->pid, process);
	json__begin_array(&file->json, "threads");
	for (u32 thread = 0; thread < stacks->threads.nr; thread++) {
		struct entry_range samples = take_entries(all_samples, &samples_done, thread);
		struct entry_range markers = take_entries(all_markers, &markers_done, thread);
		const struct context *context = stacks->threads.at[thread];

		if (!samples.nr && !markers.nr)
			continue;
		file->first_thread = file->first_thread ?: context;
		json__begin_object(&file->json, NULL);
		write_identity(file, context, g_hash_table_lookup(processes, &context->pid));
		write_samples(file, &samples);
		write_markers(file, &markers);
		json__end_object(&file->json);
	}
	json__end_array(&file->json);
}

void firefox_file__write_threads(struct firefox_file *file)
{
	entry_list samples = {}, markers = {};

	file->out_of_memory |= !gather(&samples, &markers, file);
	vec__sort(&samples, compare_entries, NULL);
	vec__sort(&markers, compare_entries, NULL);
	write_each_thread(file, &samples, &markers);
	vec__release(&samples);
	vec__release(&markers);
}

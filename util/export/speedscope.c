// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes speedscope's own format, with a "sampled" profile for each thread and its samples in time
 * order.
 */
#include "util/base/json.h"
#include "util/export/export.h"

/* Neighbouring samples of one stack are written as one. */
struct repeated_stack {
	u32 path;
	u64 weight;
};

struct thread_timeline {
	VEC(struct repeated_stack) runs;
	u64 total;
};

struct speedscope {
	const struct export_job *job;
	const struct stack_set *stacks;
	/* There is one timeline for each thread. */
	struct thread_timeline *timelines;
	struct json_writer json;
	/* This has room for the steps of any path. */
	u32 *steps;
};

static bool split_by_thread(struct speedscope *file)
{
	vec__for_each(row, &file->stacks->series.at->rows) {
		struct thread_timeline *timeline =
			&file->timelines[file->stacks->contexts.at[row->context].thread];
		struct repeated_stack run = { row->path, export_job__weigh(file->job, row->cost) };
		u32 nr = timeline->runs.nr;

		timeline->total += run.weight;
		if (nr && timeline->runs.at[nr - 1].path == run.path)
			timeline->runs.at[nr - 1].weight += run.weight;
		else if (!vec__push(&timeline->runs, run))
			return false;
	}
	return true;
}

static void write_stack(struct speedscope *file, u32 path)
{
	const struct stack_path *paths = file->stacks->paths.at;
	u32 depth = 0;

	for (; path != ROOT_PATH; path = paths[path].parent)
		file->steps[depth++] = paths[path].step;
	json__begin_array(&file->json, NULL);
	while (depth)
		json__count(&file->json, NULL, file->steps[--depth]);
	json__end_array(&file->json);
}

static const char *unit_of(const struct speedscope *file)
{
	const struct metric *metric = file->stacks->series.at->metric;
	bool counts_samples = metric->sampled && file->job->options.weight == EXPORT_WEIGHT_SAMPLES;

	return counts_samples || !strcmp(metric->unit, "count") ? "none" : metric->unit;
}

static void write_thread(struct speedscope *file, u32 thread)
{
	const struct thread_timeline *timeline = &file->timelines[thread];
	g_autofree char *name = stack_set__thread_name(file->stacks, thread);
	struct json_writer *json = &file->json;

	json__begin_object(json, NULL);
	json__text(json, "type", "sampled");
	json__text(json, "name", name);
	json__text(json, "unit", unit_of(file));
	json__count(json, "startValue", 0);
	json__count(json, "endValue", timeline->total);
	json__begin_array(json, "samples");
	vec__for_each(run, &timeline->runs)
		write_stack(file, run->path);
	json__end_array(json);
	json__begin_array(json, "weights");
	vec__for_each(run, &timeline->runs)
		json__count(json, NULL, run->weight);
	json__end_array(json);
	json__end_object(json);
}

/* speedscope colours by file, so a function without a file gets the name of its object. */
static void write_frames(struct json_writer *json, const struct stack_set *stacks)
{
	json__begin_array(json, "frames");
	for (u32 step = 0; step < stacks->steps.nr; step++) {
		const struct function *function = stack_set__function(stacks, step);
		const char *object = stacks->profile->dsos.at[function->dso].name;

		json__begin_object(json, NULL);
		json__text(json, "name", function->name);
		json__text(json, "file", *function->file ? function->file : object);
		if (function->line)
			json__count(json, "line", function->line);
		json__end_object(json);
	}
	json__end_array(json);
}

static u32 busiest_thread(const struct speedscope *file)
{
	u32 busiest = 0;

	for (u32 thread = 0; thread < file->stacks->threads.nr; thread++)
		if (file->timelines[thread].total > file->timelines[busiest].total)
			busiest = thread;
	return busiest;
}

static void write_file(struct speedscope *file)
{
	const struct stack_set *stacks = file->stacks;
	g_autofree char *name = g_strconcat(export_job__title(file->job),
					    stacks->estimated ? " (estimated stacks)" : "", NULL);
	struct json_writer *json = &file->json;

	json__begin_object(json, NULL);
	json__text(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json__text(json, "exporter", "perf-sf@" PERFSF_VERSION);
	json__text(json, "name", name);
	json__count(json, "activeProfileIndex", busiest_thread(file));
	json__begin_object(json, "shared");
	write_frames(json, stacks);
	json__end_object(json);
	json__begin_array(json, "profiles");
	for (u32 thread = 0; thread < stacks->threads.nr; thread++)
		write_thread(file, thread);
	json__end_array(json);
	json__end_object(json);
}

static bool write_stacks(const struct export_job *job, const struct stack_set *stacks)
{
	g_autofree struct thread_timeline *timelines =
		calloc(stacks->threads.nr + 1, sizeof(*timelines));
	g_autofree u32 *steps = calloc(stacks->paths.nr, sizeof(u32));
	struct speedscope file = { job, stacks, timelines, { job->out }, steps };
	bool ok = timelines && steps && split_by_thread(&file);

	if (ok)
		write_file(&file);
	for (u32 thread = 0; timelines && thread < stacks->threads.nr; thread++)
		vec__release(&timelines[thread].runs);
	return ok;
}

static bool write_speedscope(const struct export_job *job, GError **err)
{
	AUTO(stack_set) *stacks = export_job__stacks(
		job, (struct stack_set_options){ STEP_FUNCTION, .timed = true }, err);

	return stacks && (write_stacks(job, stacks) || fail_memory(err));
}

const struct exporter speedscope_exporter = {
	.name = "speedscope",
	.file_names = { "*.speedscope.json", "*.speedscope", "*.json" },
	.default_weight = EXPORT_WEIGHT_PERIOD,
	.wants.timeline = true,
	.write = write_speedscope,
};

// SPDX-License-Identifier: GPL-2.0-only
/* speedscope's own format: a "sampled" profile for each thread, with its samples in time order. */
#include "util/base/json.h"
#include "util/export/stacks.h"

/* Neighbouring samples of one stack are written as one. */
struct run {
	u32 path;
	u64 weight;
};

struct timeline {
	VEC(struct run) runs;
	u64 total;
};

struct speedscope {
	const struct export_job *job;
	const struct stacks *stacks;
	/* By thread. */
	struct timeline *timelines;
	/* By path, made on first use. */
	json_t **frame_lists;
};

static bool split_by_thread(struct speedscope *file)
{
	vec__for_each(row, &file->stacks->series.at->rows) {
		struct timeline *timeline =
			&file->timelines[file->stacks->contexts.at[row->context].thread];
		struct run run = { row->path, export_job__weigh(file->job, row->cost) };
		u32 nr = timeline->runs.nr;

		timeline->total += run.weight;
		if (nr && timeline->runs.at[nr - 1].path == run.path)
			timeline->runs.at[nr - 1].weight += run.weight;
		else if (!vec__push(&timeline->runs, run))
			return false;
	}
	return true;
}

static json_t *list_steps(const struct stacks *stacks, u32 path)
{
	json_t *list = json_array();
	id_list steps = {};

	for (; path != ROOT_PATH; path = stacks->paths.at[path].parent)
		if (!vec__push(&steps, stacks->paths.at[path].step))
			json__append(&list, NULL);
	while (steps.nr)
		json__append(&list, json_integer(steps.at[--steps.nr]));
	vec__release(&steps);
	return list;
}

static const char *unit_of(const struct speedscope *file)
{
	const struct metric *metric = file->stacks->series.at->metric;
	bool counts_samples = metric->sampled && file->job->options.weight == EXPORT_WEIGHT_SAMPLES;

	return counts_samples || !strcmp(metric->unit, "count") ? "none" : metric->unit;
}

static json_t *describe_thread(struct speedscope *file, u32 thread)
{
	const struct timeline *timeline = &file->timelines[thread];
	g_autofree char *name = stacks__thread_name(file->stacks, thread);
	json_t *samples = json_array(), *weights = json_array();

	vec__for_each(run, &timeline->runs) {
		json_t **frames = &file->frame_lists[run->path];

		if (!*frames)
			*frames = list_steps(file->stacks, run->path);
		json__append(&samples, json_incref(*frames));
		json__append(&weights, json__count(run->weight));
	}
	return json_pack("{ss so ss si so so so}", "type", "sampled", "name", json__text(name),
			 "unit", unit_of(file), "startValue", 0, "endValue",
			 json__count(timeline->total), "samples", samples, "weights", weights);
}

/* speedscope colours by file, so the object stands in where there is none. */
static json_t *describe_frames(const struct stacks *stacks)
{
	json_t *frames = json_array();

	for (u32 step = 0; step < stacks->steps.nr; step++) {
		const struct function *function = stacks__function(stacks, step);
		const char *object = stacks->profile->dsos.at[function->dso].name;

		json__append(&frames,
			     json_pack("{so so so*}", "name", json__text(function->name), "file",
				       json__text(*function->file ? function->file : object),
				       "line",
				       function->line ? json_integer(function->line) : NULL));
	}
	return frames;
}

static json_t *describe_file(struct speedscope *file)
{
	const struct stacks *stacks = file->stacks;
	g_autofree char *name = g_strconcat(export_job__title(file->job),
					    stacks->estimated ? " (estimated stacks)" : "", NULL);
	json_t *profiles = json_array();
	u32 busiest = 0;

	for (u32 thread = 0; thread < stacks->threads.nr; thread++) {
		json__append(&profiles, describe_thread(file, thread));
		if (file->timelines[thread].total > file->timelines[busiest].total)
			busiest = thread;
	}
	return json_pack("{ss ss so si s{so} so}", "$schema",
			 "https://www.speedscope.app/file-format-schema.json", "exporter",
			 "perf-sf@" PERFSF_VERSION, "name", json__text(name), "activeProfileIndex",
			 busiest, "shared", "frames", describe_frames(stacks), "profiles",
			 profiles);
}

static json_t *describe(const struct export_job *job, const struct stacks *stacks)
{
	g_autofree struct timeline *timelines = g_try_new0(struct timeline, stacks->threads.nr + 1);
	g_autofree json_t **frame_lists = g_try_new0(json_t *, stacks->paths.nr);
	struct speedscope file = { job, stacks, timelines, frame_lists };
	json_t *document;

	if (!timelines || !frame_lists)
		return NULL;
	document = split_by_thread(&file) ? describe_file(&file) : NULL;
	for (u32 path = 0; path < stacks->paths.nr; path++)
		json_decref(frame_lists[path]);
	for (u32 thread = 0; thread < stacks->threads.nr; thread++)
		vec__release(&timelines[thread].runs);
	return document;
}

static bool write_speedscope(const struct export_job *job, GError **err)
{
	AUTO(stacks) *stacks =
		stacks__new(job, &(struct stacks_options){ STEP_FUNCTION, .timed = true }, err);

	return stacks && json__write(describe(job, stacks), job->out, JSON_COMPACT, err);
}

const struct exporter speedscope_exporter = {
	.name = "speedscope",
	.file_names = { "*.speedscope.json", "*.speedscope", "*.json" },
	.default_weight = EXPORT_WEIGHT_PERIOD,
	.wants.timeline = true,
	.write = write_speedscope,
};

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes the Firefox Profiler's processed format, gzipped. All names are in the file, so it needs
 * no symbol server. Its tables are objects with an array for each column.
 */
#include "util/export/firefox.h"

#include "util/base/clock.h"
#include "util/base/gzip.h"
#include "util/object/object.h"
#include "util/perfdata/record.h"

/* Later versions of the profiler upgrade this version of the format as they load it. */
#define PROCESSED_VERSION 60
#define GECKO_VERSION 32
#define RESOURCE_LIBRARY 1

typedef INTERN(u32) id_table;

struct firefox_tables {
	/* These hold the profile's ids of functions and objects, and the file's ids of paths. */
	id_table functions, dsos, sources;
};

static u32 add_id(struct firefox_file *file, id_table *table, u32 id)
{
	u32 index = intern(table, &id);

	file->out_of_memory |= index == NO_ID;
	return index;
}

static void write_or_null(struct json_writer *json, bool is_known, u64 number)
{
	if (is_known)
		json__count(json, NULL, number);
	else
		json__text(json, NULL, NULL);
}

static enum firefox_category category_of(const struct profile *profile, u32 function)
{
	const struct dso *dso = &profile->dsos.at[profile->functions.at[function].dso];

	if (function__is_in_kernel(profile, &profile->functions.at[function]))
		return CATEGORY_KERNEL;
	if (!strcmp(dso->name, WALL_TIME_OBJECT))
		return CATEGORY_WAIT;
	if (dso->is_generated || (dso->object && dso->object->kind == OBJECT_SCRIPT))
		return CATEGORY_SCRIPT;
	return dso == profile->dsos.at ? CATEGORY_OTHER : CATEGORY_USER;
}

static void write_stacks(struct json_writer *json, const struct stack_set *stacks)
{
	const struct {
		const struct stack_path *at;
		u32 nr;
	} paths = { stacks->paths.at + 1, stacks->paths.nr - 1 };

	json__begin_object(json, "stackTable");
	json__column(json, "frame", path, &paths, json__count(json, NULL, path->step));
	json__column(json, "prefix", path, &paths,
		     write_or_null(json, path->parent, path->parent - 1));
	json__count(json, "length", paths.nr);
	json__end_object(json);
}

/* An address serves only to fetch machine code from a server, so frames have none. */
static void write_frames(struct firefox_file *file, struct firefox_tables *tables)
{
	const struct profile *profile = file->stacks->profile;
	const struct frame *frames = profile->frames.at;
	const id_list *steps = &file->stacks->steps;
	struct json_writer *json = &file->json;

	json__begin_object(json, "frameTable");
	json__column(
		json, "func", id, steps,
		json__count(json, NULL, add_id(file, &tables->functions, frames[*id].function)));
	json__column(json, "category", id, steps,
		     json__count(json, NULL, category_of(profile, frames[*id].function)));
	json__column(json, "inlineDepth", id, steps,
		     json__count(json, NULL, frames[*id].inline_depth));
	json__column(
		json, "line", id, steps,
		write_or_null(json,
			      frames[*id].line &&
				      frames[*id].file == profile__function_of(profile, *id)->file,
			      frames[*id].line));
	json__column(json, "address", id, steps, json__integer(json, NULL, -1));
	json__column(json, "subcategory", id, steps, json__count(json, NULL, 0));
	json__column(json, "innerWindowID", id, steps, json__count(json, NULL, 0));
	json__column(json, "nativeSymbol", id, steps, json__text(json, NULL, NULL));
	json__column(json, "column", id, steps, json__text(json, NULL, NULL));
	json__count(json, "length", steps->nr);
	json__end_object(json);
}

static void write_source_of(struct firefox_file *file, struct firefox_tables *tables,
			    const char *path)
{
	write_or_null(&file->json, *path,
		      *path ? add_id(file, &tables->sources, firefox_file__string(file, path)) : 0);
}

static void write_functions(struct firefox_file *file, struct firefox_tables *tables)
{
	const struct profile *profile = file->stacks->profile;
	const struct function *all = profile->functions.at;
	const id_table *ids = &tables->functions;
	struct json_writer *json = &file->json;

	json__begin_object(json, "funcTable");
	json__column(json, "name", id, ids,
		     json__count(json, NULL, firefox_file__string(file, all[*id].name)));
	json__column(json, "isJS", id, ids,
		     json__bool(json, NULL, category_of(profile, *id) == CATEGORY_SCRIPT));
	json__column(json, "relevantForJS", id, ids, json__bool(json, NULL, false));
	json__column(json, "resource", id, ids,
		     json__count(json, NULL, add_id(file, &tables->dsos, all[*id].dso)));
	json__column(json, "source", id, ids, write_source_of(file, tables, all[*id].file));
	json__column(json, "lineNumber", id, ids,
		     write_or_null(json, all[*id].line, all[*id].line));
	json__column(json, "columnNumber", id, ids, json__text(json, NULL, NULL));
	json__count(json, "length", ids->nr);
	json__end_object(json);
}

static void write_empty_table(struct json_writer *json, const char *name,
			      const char *const *columns)
{
	json__begin_object(json, name);
	for (; *columns; columns++) {
		json__begin_array(json, *columns);
		json__end_array(json);
	}
	json__count(json, "length", 0);
	json__end_object(json);
}

static void write_origins(struct firefox_file *file, const struct firefox_tables *tables)
{
	const struct dso *dsos = file->stacks->profile->dsos.at;
	struct json_writer *json = &file->json;

	json__begin_object(json, "resourceTable");
	json__column(json, "lib", id, &tables->dsos, json__count(json, NULL, id - tables->dsos.at));
	json__column(json, "name", id, &tables->dsos,
		     json__count(json, NULL, firefox_file__string(file, dsos[*id].name)));
	json__column(json, "host", id, &tables->dsos, json__text(json, NULL, NULL));
	json__column(json, "type", id, &tables->dsos, json__count(json, NULL, RESOURCE_LIBRARY));
	json__count(json, "length", tables->dsos.nr);
	json__end_object(json);
	json__begin_object(json, "sources");
	json__column(json, "filename", id, &tables->sources, json__count(json, NULL, *id));
	json__column(json, "uuid", id, &tables->sources, json__text(json, NULL, NULL));
	json__count(json, "length", tables->sources.nr);
	json__end_object(json);
	write_empty_table(json, "nativeSymbols",
			  (const char *[]){ "libIndex", "address", "name", "functionSize", NULL });
}

static void write_library(struct json_writer *json, const struct dso *dso)
{
	json__begin_object(json, NULL);
	json__text(json, "name", dso->name);
	json__text(json, "debugName", dso->name);
	json__text(json, "path", dso->path);
	json__text(json, "debugPath", dso->path);
	json__text(json, "arch", "");
	json__text(json, "breakpadId", "");
	json__text(json, "codeId", *dso->build_id ? dso->build_id : NULL);
	json__end_object(json);
}

/* The strings come last, because everything else adds to them. */
static void write_shared(struct firefox_file *file)
{
	struct json_writer *json = &file->json;
	struct firefox_tables tables = {};

	json__begin_object(json, "shared");
	write_stacks(json, file->stacks);
	write_frames(file, &tables);
	write_functions(file, &tables);
	write_origins(file, &tables);
	json__column(json, "stringArray", text, &file->strings, json__text(json, NULL, *text));
	json__end_object(json);
	json__column(json, "libs", id, &tables.dsos,
		     write_library(json, &file->stacks->profile->dsos.at[*id]));
	intern__release(&tables.functions);
	intern__release(&tables.dsos);
	intern__release(&tables.sources);
}

static void write_categories(struct json_writer *json)
{
	static const char *const categories[NR_CATEGORIES][2] = {
		{ "Other", "grey" },	{ "User", "blue" },	 { "Kernel", "orange" },
		{ "Script", "yellow" }, { "Wait", "lightblue" },
	};

	json__begin_array(json, "categories");
	for (int i = 0; i < NR_CATEGORIES; i++) {
		json__begin_object(json, NULL);
		json__text(json, "name", categories[i][0]);
		json__text(json, "color", categories[i][1]);
		json__begin_array(json, "subcategories");
		json__text(json, NULL, "Other");
		json__end_array(json);
		json__end_object(json);
	}
	json__end_array(json);
}

static void write_marker_schema(struct json_writer *json, const char *name, const char *label)
{
	json__begin_object(json, NULL);
	json__text(json, "name", name);
	json__text(json, "tableLabel", "{marker.data.text}");
	json__text(json, "chartLabel", "{marker.data.text}");
	json__begin_array(json, "display");
	json__text(json, NULL, "marker-chart");
	json__text(json, NULL, "marker-table");
	json__end_array(json);
	json__begin_array(json, "fields");
	json__begin_object(json, NULL);
	json__text(json, "key", "text");
	json__text(json, "label", label);
	json__text(json, "format", "unique-string");
	json__end_object(json);
	json__end_array(json);
	json__end_object(json);
}

static void write_notes(struct json_writer *json, const GPtrArray *notes)
{
	json__begin_array(json, "extra");
	json__begin_object(json, NULL);
	json__text(json, "label", "What the profile lacks");
	json__begin_array(json, "entries");
	for (guint i = 0; i < notes->len; i++) {
		json__begin_object(json, NULL);
		json__text(json, "label", "Note");
		json__text(json, "format", "string");
		json__text(json, "value", notes->pdata[i]);
		json__end_object(json);
	}
	json__end_array(json);
	json__end_object(json);
	json__end_array(json);
}

static void write_meta(struct firefox_file *file)
{
	const struct metric_series *cpu = firefox_file__cpu_series(file);
	const struct profile *profile = file->stacks->profile;
	bool is_time = cpu && !strcmp(cpu->metric->unit, "nanoseconds");
	u64 length = profile->last_time - profile->first_time;
	struct json_writer *json = &file->json;

	json__begin_object(json, "meta");
	json__count(json, "version", GECKO_VERSION);
	json__count(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json__text(json, "product", export_job__title(file->job));
	json__text(json, "importedFrom", "perf-sf " PERFSF_VERSION);
	json__real(json, "interval",
		   is_time && cpu->total.samples ?
			   (double)cpu->total.value / (double)cpu->total.samples / NSEC_PER_MSEC :
			   1);
	json__count(json, "startTime",
		    (profile->written_at - MIN(profile->written_at, length)) / NSEC_PER_MSEC);
	json__count(json, "processType", 0);
	json__count(json, "stackwalk", 1);
	json__bool(json, "symbolicated", true);
	json__bool(json, "symbolicationNotSupported", true);
	json__bool(json, "sourceCodeIsNotOnSearchfox", true);
	json__begin_object(json, "sampleUnits");
	json__text(json, "time", "ms");
	json__text(json, "eventDelay", "ms");
	json__text(json, "threadCPUDelta", is_time ? "ns" : "variable CPU cycles");
	json__end_object(json);
	write_categories(json);
	json__begin_array(json, "markerSchema");
	write_marker_schema(json, "wait", "Woken by");
	write_marker_schema(json, "tracepoint", "Fields");
	json__end_array(json);
	write_notes(json, file->stacks->notes);
	json__end_object(json);
}

/* The profiler draws a counter of this category as a track of memory, and sums its changes. */
static void write_live_heap(struct firefox_file *file)
{
	const struct profile *profile = file->stacks->profile;
	struct json_writer *json = &file->json;
	g_autofree char *pid = NULL;

	if (!profile->live_heap.nr || !file->first_thread)
		return;
	pid = g_strdup_printf("%d", file->first_thread->pid);
	json__begin_array(json, "counters");
	json__begin_object(json, NULL);
	json__text(json, "name", "malloc");
	json__text(json, "category", "Memory");
	json__text(json, "description", "The live heap of all recorded processes");
	json__text(json, "pid", pid);
	json__count(json, "mainThreadIndex", 0);
	json__begin_object(json, "samples");
	json__column(
		json, "time", point, &profile->live_heap,
		json__real(json, NULL,
			   (double)(point->time - MIN(point->time, file->start)) / NSEC_PER_MSEC));
	json__column(json, "count", point, &profile->live_heap,
		     json__integer(json, NULL,
				   (s64)(point->bytes -
					 (point > profile->live_heap.at ? point[-1].bytes : 0))));
	json__count(json, "length", profile->live_heap.nr);
	json__end_object(json);
	json__end_object(json);
	json__end_array(json);
}

static u64 find_start(const struct profile *profile)
{
	u64 start = profile->first_time;

	vec__for_each(process, &profile->processes)
		start = MIN(start, process->start ?: start);
	return start;
}

static bool write_firefox(const struct export_job *job, GError **err)
{
	const struct stack_set_options wanted = { STEP_FRAME, .all_metrics = true, .restated = true,
						  .timed = true };
	struct export_job own = *job;
	AUTO(stack_set) *stacks = NULL;
	struct firefox_file file = { &own, .start = find_start(job->profile) };
	u32 wall = profile__find_metric(job->profile, METRIC_WALL, NULL);

	if (wall != NO_ID && (!job->options.event || job->metric == wall)) {
		own.metric = wall;
		own.options.event = NULL;
		own.options.weight = EXPORT_WEIGHT_PERIOD;
	}
	file.stacks = stacks = export_job__stacks(&own, wanted, err);
	if (!stacks)
		return false;
	file.json = (struct json_writer){ gzip__open(job->out), .digits = 14 };
	if (!file.json.out)
		return fail_memory(err);
	json__begin_object(&file.json, NULL);
	write_meta(&file);
	firefox_file__write_threads(&file);
	write_live_heap(&file);
	write_shared(&file);
	json__end_object(&file.json);
	fclose(file.json.out);
	intern__release(&file.strings);
	return (!file.out_of_memory || fail_memory(err)) && profile__check(job->profile, err);
}

const struct exporter firefox_exporter = {
	.name = "firefox",
	.file_names = { "*.profile.json.gz", "profile.json.gz" },
	.default_weight = EXPORT_WEIGHT_SAMPLES,
	.binary = true,
	.wants = { .lines = true, .timeline = true, .wakers = true, .threads = true },
	.write = write_firefox,
};

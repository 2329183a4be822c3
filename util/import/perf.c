// SPDX-License-Identifier: GPL-2.0-only
/* A perf recording as a profile: one metric for each event. */
#include "util/import/import.h"

#include "util/import/perf-branches.h"
#include "util/import/perf-labels.h"
#include "util/sample/reader.h"

struct perf_import {
	struct profile *profile;
	const struct import_options *options;
	struct sample_reader *reader;
	struct stream *stream;
	const struct recording *recording;
	struct stack_builder *stacks;
	/* By event index; NO_ID for an event that only tracks processes. */
	VEC(u32) metrics;
	struct branch_reader *branches;
	struct labeller *labeller;
	bool timeline_unsorted;

	/* With off-CPU samples: the events that tell time, and the metrics that restate them. */
	const struct event *on_cpu_event, *off_cpu_event;
	u32 on_cpu, off_cpu, wall;
};

static bool is_software(const struct perf_event_attr *attr, u64 config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static bool is_clock(const struct event *event)
{
	return is_software(&event->attr, PERF_COUNT_SW_CPU_CLOCK) ||
	       is_software(&event->attr, PERF_COUNT_SW_TASK_CLOCK);
}

static bool is_off_cpu(const struct event *event)
{
	return !strcmp(event->name, OFF_CPU_EVENT);
}

static u32 add_metric(struct perf_import *import, const struct event *event)
{
	bool is_time = (is_clock(event) || is_off_cpu(event)) &&
		       import->profile->branch_view != BRANCH_PAIRS;
	struct metric metric = { .name = event->name,
				 .unit = is_time ? "nanoseconds" : "count",
				 .sampled = true };
	u32 id = profile__add_metric(import->profile, &metric);

	if (id != NO_ID && event->leader < MIN(event->index, import->metrics.nr) &&
	    import->metrics.at[event->leader] != NO_ID)
		import->profile->metrics.at[id].leader = import->metrics.at[event->leader];
	return id;
}

/* A pipe may announce events at any time. */
static bool add_new_metrics(struct perf_import *import)
{
	while (import->metrics.nr < import->recording->events.nr) {
		const struct event *event = import->recording->events.at[import->metrics.nr];
		u32 id = is_software(&event->attr, PERF_COUNT_SW_DUMMY) ? NO_ID :
									  add_metric(import, event);

		if (!vec__push(&import->metrics, id))
			return false;
	}
	return true;
}

static u32 metric_of(struct perf_import *import, const struct event *event)
{
	if (!add_new_metrics(import) || event->index >= import->metrics.nr)
		return NO_ID;
	if (import->metrics.at[event->index] == NO_ID)
		import->metrics.at[event->index] = add_metric(import, event);
	return import->metrics.at[event->index];
}

/* Hardware that is sampled at a frequency tells the time too, one tick for each sample. */
static bool tells_cpu_time(const struct event *event)
{
	return !is_off_cpu(event) &&
	       (is_clock(event) || (event->attr.type == PERF_TYPE_HARDWARE && event->attr.freq &&
				    event->attr.sample_freq));
}

static u32 add_time_metric(struct profile *profile, const char *name, const char *description)
{
	struct metric metric = { name, description, "nanoseconds", .sampled = true,
				 .restated = true };

	return profile__add_metric(profile, &metric);
}

static void add_time_metrics(struct perf_import *import)
{
	const struct event *on_cpu = NULL;

	vec__for_each(event, &import->recording->events) {
		if (is_off_cpu(*event))
			import->off_cpu_event = *event;
		else if (tells_cpu_time(*event) &&
			 (!on_cpu || (is_clock(*event) && !is_clock(on_cpu))))
			on_cpu = *event;
	}
	if (!import->off_cpu_event)
		return;
	import->off_cpu = add_time_metric(import->profile, METRIC_OFF_CPU, "Time off the CPU");
	if (!on_cpu)
		return;
	import->on_cpu_event = on_cpu;
	import->on_cpu = add_time_metric(import->profile, METRIC_ON_CPU, "Time on the CPU");
	import->wall = add_time_metric(import->profile, METRIC_WALL, "Time on and off the CPU");
}

static u32 context_of(struct perf_import *import, const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;
	u64 quantum = import->options->time_quantum;
	struct context context = {
		.comm = profile__string(import->profile, resolved->comm),
		.label = import->labeller ? labeller__label(import->labeller, sample) : NULL,
		.time = quantum ? sample->time - sample->time % quantum : 0,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = import->options->by_cpu ? (s32)sample->cpu : CONTEXT_UNKNOWN,
	};

	return profile__add_context(import->profile, &context);
}

static void charge(struct perf_import *import, const struct sample *sample, u32 metric, u32 row,
		   u64 value)
{
	struct profile *profile = import->profile;
	struct timed_sample timed = { sample->time, value, row, metric, (s16)sample->cpu };

	profile__add_cost(profile, metric, row, (struct cost){ value, 1 });
	import->timeline_unsorted |= sample->time < profile->last_time;
	if (!profile->first_time || sample->time < profile->first_time)
		profile->first_time = sample->time;
	profile->last_time = MAX(profile->last_time, sample->time);
	if (import->options->timeline && !vec__push(&profile->timeline, timed))
		profile->out_of_memory = true;
}

static void charge_time(struct perf_import *import, const struct sample *sample, u32 row)
{
	const struct event *event = sample->event;
	u64 time = sample->period;

	if (event != import->on_cpu_event && event != import->off_cpu_event)
		return;
	if (event == import->on_cpu_event && !is_clock(event))
		time = NSEC_PER_SEC / event->attr.sample_freq;
	charge(import, sample, event == import->on_cpu_event ? import->on_cpu : import->off_cpu,
	       row, time);
	if (import->on_cpu_event)
		charge(import, sample, import->wall, row, time);
}

static void add_branch_pairs(struct perf_import *import, const struct resolved *resolved,
			     u32 metric, u32 context)
{
	/* The metrics count branches, so this alone counts samples. */
	profile__add_walk_end(import->profile, &(struct walk_end){ WALK_UNKNOWN, .samples = 1 });
	for (u32 i = 0; i < resolved->record.sample.nr_branches; i++) {
		u32 stack = branch_reader__pair(import->branches, resolved, i);

		charge(import, &resolved->record.sample, metric,
		       profile__add_row(import->profile, stack, context), 1);
	}
}

static void add_stack(struct perf_import *import, const struct resolved *resolved, u32 metric,
		      u32 context)
{
	const struct sample *sample = &resolved->record.sample;
	u32 stack = stack_builder__add_sample(import->stacks, resolved), row;

	if (import->profile->branch_view == BRANCH_HISTORY)
		stack = branch_reader__history(import->branches, resolved, stack);
	row = profile__add_row(import->profile, stack, context);
	charge(import, sample, metric, row, sample->period);
	charge_time(import, sample, row);
}

static bool add_sample(struct perf_import *import, const struct resolved *resolved, GError **err)
{
	const struct sample *sample = &resolved->record.sample;
	struct profile *profile = import->profile;
	u32 metric = metric_of(import, sample->event), context = context_of(import, resolved);

	if (metric == NO_ID)
		return fail_memory(err);
	if (profile->branch_view == BRANCH_PAIRS)
		add_branch_pairs(import, resolved, metric, context);
	else
		add_stack(import, resolved, metric, context);
	if (import->options->jumps)
		branch_reader__count_jumps(import->branches, resolved, context);
	return profile__check(profile, err);
}

static void add_text(struct profile *profile, const char *key, const char *value)
{
	if (value && *value)
		profile__add_property(profile, key, value);
}

static void describe(struct perf_import *import)
{
	const struct recording *recording = import->recording;
	g_autoptr(GString) command = g_string_new(NULL);
	struct profile *profile = import->profile;
	bool user_only = true;

	vec__for_each(word, &recording->command_line)
		g_string_append_printf(command, "%s%s", command->len ? " " : "", *word);
	vec__for_each(event, &recording->events)
		user_only &= (*event)->attr.exclude_kernel || is_off_cpu(*event) ||
			     is_software(&(*event)->attr, PERF_COUNT_SW_DUMMY);
	add_text(profile, "cmdline", command->str);
	add_text(profile, "hostname", recording->hostname);
	add_text(profile, "os release", recording->os_release);
	add_text(profile, "arch", recording->arch);
	add_text(profile, PROPERTY_NO_KERNEL, user_only ? "excluded" : NULL);
	add_text(profile, PROPERTY_FIELDS, import->labeller ? "in labels" : NULL);
	profile->lost_samples = stream__lost_samples(import->stream);
}

static bool add_samples(struct perf_import *import, GError **err)
{
	const struct resolved *resolved;

	if (!add_new_metrics(import))
		return fail_memory(err);
	add_time_metrics(import);
	if (!profile__check(import->profile, err))
		return false;
	while ((resolved = sample_reader__next(import->reader, err)))
		if (!add_sample(import, resolved, err))
			return false;
	if (stream__failed(import->stream))
		return false;
	if (import->timeline_unsorted)
		profile__sort_timeline(import->profile);
	branch_reader__add_jumps(import->branches);
	describe(import);
	return true;
}

static bool choose_branch_view(struct perf_import *import, const char *name, GError **err)
{
	enum branch_view view = import->options->branch_view;
	bool has_branches = false;

	vec__for_each(event, &import->recording->events)
		has_branches |= view == BRANCH_PAIRS_IF_ANY ?
					event__records_branches(*event) :
					!!((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK);
	if (view == BRANCH_PAIRS_IF_ANY)
		view = has_branches ? BRANCH_PAIRS : BRANCHES_IGNORED;
	import->profile->branch_view = view;
	import->profile->has_stacks = view != BRANCHES_IGNORED;
	return has_branches || view == BRANCHES_IGNORED ||
	       fail(err, "%s has no branch stacks: record with -b", name);
}

static bool load(struct profile *profile, struct source *source,
		 const struct import_options *options, GError **err)
{
	AUTO(sample_reader) *reader = sample_reader__open(source, options->read, 0, err);
	struct stream *stream = reader ? sample_reader__stream(reader) : NULL;
	AUTO(stack_builder) *stacks = NULL;
	AUTO(branch_reader) *branches = NULL;
	AUTO(labeller) *labeller = NULL;
	struct perf_import import = { profile, options, reader, stream };
	bool loaded;

	if (!stream)
		return false;
	import.recording = stream__recording(stream);
	if (!choose_branch_view(&import, source->name, err))
		return false;
	if (options->fields && *options->fields) {
		import.labeller = labeller = labeller__new(profile, stream, options->fields, err);
		if (!labeller)
			return false;
	}
	import.stacks = stacks = stack_builder__new(profile, stream__objects(stream), options);
	import.branches = branches = branch_reader__new(profile, stacks);
	loaded = add_samples(&import, err);
	vec__release(&import.metrics);
	return loaded;
}

const struct importer perf_importer = { stream__recognise, load };

// SPDX-License-Identifier: GPL-2.0-only
/* A perf recording as a profile: one metric for each event. */
#include "util/import/import.h"

#include "util/import/perf-stacks.h"
#include "util/stream/stream.h"

struct perf_import {
	struct profile *profile;
	const struct import_options *options;
	struct stream *stream;
	const struct recording *recording;
	struct stack_builder *stacks;
	/* By event index; NO_ID for an event that only tracks processes. */
	VEC(u32) metrics;
	bool timeline_unsorted;
};

static bool is_software(const struct perf_event_attr *attr, u64 config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static u32 add_metric(struct perf_import *import, const struct event *event)
{
	bool is_time = is_software(&event->attr, PERF_COUNT_SW_CPU_CLOCK) ||
		       is_software(&event->attr, PERF_COUNT_SW_TASK_CLOCK) ||
		       !strcmp(event->name, OFF_CPU_EVENT);
	struct metric metric = { .name = event->name,
				 .unit = is_time ? "nanoseconds" : "count",
				 .sampled = true };
	u32 id = profile__add_metric(import->profile, &metric);

	if (id != NO_ID && event->leader < event->index &&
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
	if (event->index >= import->metrics.nr && !add_new_metrics(import))
		return NO_ID;
	if (import->metrics.at[event->index] == NO_ID)
		import->metrics.at[event->index] = add_metric(import, event);
	return import->metrics.at[event->index];
}

static u32 context_of(struct perf_import *import, const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;
	u64 quantum = import->options->time_quantum;
	struct context context = {
		.comm = profile__string(import->profile, resolved->comm),
		.time = quantum ? sample->time - sample->time % quantum : 0,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = import->options->by_cpu ? (s32)sample->cpu : CONTEXT_UNKNOWN,
	};

	return profile__add_context(import->profile, &context);
}

static void note_time(struct perf_import *import, const struct sample *sample, u32 metric, u32 row)
{
	struct profile *profile = import->profile;
	struct timed_sample timed = { sample->time, sample->period, row, metric, (s16)sample->cpu };

	import->timeline_unsorted |= sample->time < profile->last_time;
	if (!profile->first_time || sample->time < profile->first_time)
		profile->first_time = sample->time;
	profile->last_time = MAX(profile->last_time, sample->time);
	if (import->options->timeline && !vec__push(&profile->timeline, timed))
		profile->out_of_memory = true;
}

static bool add_sample(struct perf_import *import, const struct resolved *resolved, GError **err)
{
	const struct sample *sample = &resolved->record.sample;
	struct profile *profile = import->profile;
	u32 metric = metric_of(import, sample->event), stack, row;

	if (metric == NO_ID)
		return fail_memory(err);
	stack = stack_builder__add_sample(import->stacks, resolved);
	row = profile__add_row(profile, stack, context_of(import, resolved));
	profile__add_cost(profile, metric, row, (struct cost){ sample->period, 1 });
	note_time(import, sample, metric, row);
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
		user_only &= (*event)->attr.exclude_kernel ||
			     is_software(&(*event)->attr, PERF_COUNT_SW_DUMMY);
	add_text(profile, "cmdline", command->str);
	add_text(profile, "hostname", recording->hostname);
	add_text(profile, "os release", recording->os_release);
	add_text(profile, "arch", recording->arch);
	add_text(profile, "kernel", user_only ? "excluded" : NULL);
	profile->lost_samples = stream__lost_samples(import->stream);
}

static bool add_samples(struct perf_import *import, GError **err)
{
	const struct resolved *resolved;
	GError *failure = NULL;

	if (!add_new_metrics(import))
		return fail_memory(err);
	while ((resolved = stream__next(import->stream, &failure)))
		if (!add_sample(import, resolved, err))
			return false;
	if (failure) {
		g_propagate_error(err, failure);
		return false;
	}
	if (import->timeline_unsorted)
		profile__sort_timeline(import->profile);
	describe(import);
	return true;
}

static bool load(struct profile *profile, struct source *source,
		 const struct import_options *options, GError **err)
{
	AUTO(stream) *stream = stream__open(source, options->read, 0, err);
	AUTO(stack_builder) *stacks = NULL;
	struct perf_import import = { profile, options, stream };
	bool loaded;

	if (!stream)
		return false;
	import.recording = stream__recording(stream);
	import.stacks = stacks = stack_builder__new(profile, stream__objects(stream), options);
	loaded = add_samples(&import, err);
	vec__release(&import.metrics);
	return loaded;
}

const struct importer perf_importer = { stream__recognise, load };

// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/builder.h"

#include "util/import/perf-branches.h"
#include "util/import/perf-labels.h"
#include "util/perfdata/chains.h"

/* Samples are named this many at a time, while the stream's workers go on with the next ones. */
#define MAX_PENDING 4096

/* What is left to do with a sample once its stack has names. */
struct pending_sample {
	const struct event *event;
	u64 time, period;
	u32 metric, context;
	s16 cpu;
};

struct profile_builder {
	struct profile *profile;
	const struct import_options *options;
	struct stream *stream;
	const struct recording *recording;
	struct sample_namer *namer;
	/* The metric of each event, or NO_ID for an event that only tracks processes. */
	VEC(u32) metrics;
	/* For each event, the metric of its PMU alone if it is one of several parts, or NO_ID. */
	VEC(u32) pmu_metrics;
	struct branch_reader *branches;
	struct labeller *labeller;
	bool timeline_unsorted;

	/* With off-CPU samples, these are the events that measure time and their metrics. */
	const struct event *on_cpu_event, *off_cpu_event;
	u32 on_cpu, off_cpu, wall;
	u32 nr_pending;
	struct pending_sample pending[MAX_PENDING];
	struct raw_stack raw[MAX_PENDING];
	struct named_stack named[MAX_PENDING];
	struct row rows[MAX_PENDING];
	u32 row_ids[MAX_PENDING];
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

static u32 add_named_metric(struct profile_builder *builder, const struct event *event,
			    const char *name, bool restated)
{
	bool is_time = (is_clock(event) || is_off_cpu(event)) &&
		       builder->profile->branch_view != BRANCH_PAIRS;
	struct metric metric = { .name = name,
				 .unit = is_time ? "nanoseconds" : "count",
				 .sampled = true,
				 .restated = restated };

	return profile__add_metric(builder->profile, &metric);
}

static u32 add_metric(struct profile_builder *builder, const struct event *event)
{
	u32 id;

	if (event->first_part < MIN(event->index, builder->metrics.nr))
		return builder->metrics.at[event->first_part];
	id = add_named_metric(builder, event, event->merged_name, false);
	if (id != NO_ID && event->leader < MIN(event->index, builder->metrics.nr) &&
	    builder->metrics.at[event->leader] != NO_ID)
		builder->profile->metrics.at[id].leader = builder->metrics.at[event->leader];
	return id;
}

/* A pipe may announce events at any time. */
static bool add_new_metrics(struct profile_builder *builder)
{
	const struct recording *recording = builder->recording;

	while (builder->metrics.nr < recording->events.nr) {
		const struct event *event = recording->events.at[builder->metrics.nr];
		u32 id = is_software(&event->attr, PERF_COUNT_SW_DUMMY) ?
				 NO_ID :
				 add_metric(builder, event);

		if (!vec__push(&builder->metrics, id))
			return false;
	}
	while (builder->pmu_metrics.nr < recording->events.nr) {
		const struct event *event = recording->events.at[builder->pmu_metrics.nr];
		u32 id = strcmp(event->name, event->merged_name) ?
				 add_named_metric(builder, event, event->name, true) :
				 NO_ID;

		if (!vec__push(&builder->pmu_metrics, id))
			return false;
	}
	return true;
}

static u32 metric_of(struct profile_builder *builder, const struct event *event)
{
	if (!add_new_metrics(builder) || event->index >= builder->metrics.nr)
		return NO_ID;
	if (builder->metrics.at[event->index] == NO_ID)
		builder->metrics.at[event->index] = add_metric(builder, event);
	return builder->metrics.at[event->index];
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

static void add_time_metrics(struct profile_builder *builder)
{
	const struct event *on_cpu = NULL;

	vec__for_each(event, &builder->recording->events) {
		if (is_off_cpu(*event))
			builder->off_cpu_event = *event;
		else if (tells_cpu_time(*event) &&
			 (!on_cpu || (is_clock(*event) && !is_clock(on_cpu))))
			on_cpu = *event;
	}
	if (!builder->off_cpu_event)
		return;
	builder->off_cpu = add_time_metric(builder->profile, METRIC_OFF_CPU, "Time off the CPU");
	if (!on_cpu)
		return;
	builder->on_cpu_event = on_cpu;
	builder->on_cpu = add_time_metric(builder->profile, METRIC_ON_CPU, "Time on the CPU");
	builder->wall = add_time_metric(builder->profile, METRIC_WALL, "Time on and off the CPU");
}

static u32 context_of(struct profile_builder *builder, const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;
	u64 quantum = builder->options->time_quantum;
	struct context context = {
		.label = builder->labeller ? labeller__label(builder->labeller, sample) : NULL,
		.pmu = builder->options->by_pmu ?
			       profile__string(builder->profile, sample->event->pmu) :
			       NULL,
		.time = quantum ? sample->time - sample->time % quantum : 0,
		.cpu = builder->options->by_cpu ? (s32)sample->cpu : CONTEXT_UNKNOWN,
	};

	return sample_namer__context(builder->namer, resolved, context);
}

static void charge(struct profile_builder *builder, const struct pending_sample *sample, u32 metric,
		   u32 row, u64 value)
{
	struct profile *profile = builder->profile;
	struct timed_sample timed = { sample->time, value, row, metric, sample->cpu };

	profile__add_cost(profile, metric, row, (struct cost){ value, 1 });
	builder->timeline_unsorted |= sample->time < profile->last_time;
	if (!profile->first_time || sample->time < profile->first_time)
		profile->first_time = sample->time;
	profile->last_time = MAX(profile->last_time, sample->time);
	if (builder->options->timeline && !vec__push(&profile->timeline, timed))
		profile->out_of_memory = true;
}

static void charge_event(struct profile_builder *builder, const struct pending_sample *sample,
			 u32 row, u64 value)
{
	u32 of_pmu = builder->pmu_metrics.at[sample->event->index];

	charge(builder, sample, sample->metric, row, value);
	if (of_pmu != NO_ID)
		charge(builder, sample, of_pmu, row, value);
}

static void charge_time(struct profile_builder *builder, const struct pending_sample *sample,
			u32 row)
{
	const struct event *event = builder->recording->events.at[sample->event->first_part];
	u64 time = sample->period;

	if (event != builder->on_cpu_event && event != builder->off_cpu_event)
		return;
	if (event == builder->on_cpu_event && !is_clock(event))
		time = NSEC_PER_SEC / event->attr.sample_freq;
	charge(builder, sample, event == builder->on_cpu_event ? builder->on_cpu : builder->off_cpu,
	       row, time);
	if (builder->on_cpu_event)
		charge(builder, sample, builder->wall, row, time);
}

static void add_branch_pairs(struct profile_builder *builder, const struct resolved *resolved,
			     const struct pending_sample *sample)
{
	/* The metrics count branches, so this alone counts samples. */
	profile__add_walk_end(builder->profile, &(struct walk_end){ WALK_UNKNOWN, .samples = 1 });
	for (u32 i = 0; i < resolved->record.sample.nr_branches; i++) {
		u32 stack = branch_reader__pair(builder->branches, resolved, i);

		charge_event(builder, sample,
			     profile__add_row(builder->profile, stack, sample->context), 1);
	}
}

static void add_named(struct profile_builder *builder, const struct pending_sample *sample,
		      struct raw_stack raw, u32 last_dso, u32 row)
{
	struct profile *profile = builder->profile;

	if (raw.stop != WALK_UNKNOWN)
		profile__add_walk_end(profile, &(struct walk_end){ raw.stop, last_dso, 1 });
	profile->has_stacks |= raw.has_chain;
	charge_event(builder, sample, row, sample->period);
	charge_time(builder, sample, row);
}

static void add_pending(struct profile_builder *builder)
{
	sample_namer__name(builder->namer, builder->raw, builder->named, builder->nr_pending);
	for (u32 i = 0; i < builder->nr_pending; i++)
		builder->rows[i] =
			(struct row){ builder->named[i].stack, builder->pending[i].context };
	profile__add_rows(builder->profile, builder->rows, builder->row_ids, builder->nr_pending);
	for (u32 i = 0; i < builder->nr_pending; i++)
		add_named(builder, &builder->pending[i], builder->raw[i],
			  builder->named[i].last_dso, builder->row_ids[i]);
	builder->nr_pending = 0;
}

/* The branches are in the record, so this sample cannot wait for its names. */
static void add_history(struct profile_builder *builder, const struct resolved *resolved,
			const struct pending_sample *sample, struct raw_stack raw)
{
	struct named_stack named;

	sample_namer__name(builder->namer, &raw, &named, 1);
	named.stack = branch_reader__history(builder->branches, resolved, named.stack);
	add_named(builder, sample, raw, named.last_dso,
		  profile__add_row(builder->profile, named.stack, sample->context));
}

static void add_stack(struct profile_builder *builder, const struct resolved *resolved,
		      const struct pending_sample *sample)
{
	struct raw_stack raw = sample_namer__intern(builder->namer, resolved);

	for (int source = 0; raw.stop != WALK_UNKNOWN && source < NR_WALK_SOURCES; source++)
		builder->profile->walk_steps[source] += resolved->record.sample.walk.steps[source];
	if (builder->profile->branch_view == BRANCH_HISTORY) {
		add_history(builder, resolved, sample, raw);
		return;
	}
	builder->raw[builder->nr_pending] = raw;
	builder->pending[builder->nr_pending++] = *sample;
	if (builder->nr_pending == MAX_PENDING)
		add_pending(builder);
}

bool profile_builder__add(struct profile_builder *builder, const struct resolved *resolved,
			  GError **err)
{
	const struct sample *sample = &resolved->record.sample;
	struct pending_sample pending = {
		.event = sample->event,
		.time = sample->time,
		.period = sample->period,
		.metric = metric_of(builder, sample->event),
		.context = context_of(builder, resolved),
		.cpu = (s16)sample->cpu,
	};

	if (pending.metric == NO_ID)
		return fail_memory(err);
	if (builder->profile->branch_view == BRANCH_PAIRS)
		add_branch_pairs(builder, resolved, &pending);
	else
		add_stack(builder, resolved, &pending);
	if (builder->options->jumps)
		branch_reader__count_jumps(builder->branches, resolved, pending.context);
	return profile__check(builder->profile, err);
}

bool profile_builder__update(struct profile_builder *builder, GError **err)
{
	add_pending(builder);
	if (builder->timeline_unsorted)
		profile__sort_timeline(builder->profile);
	builder->timeline_unsorted = false;
	builder->profile->lost_samples = stream__lost_samples(builder->stream);
	return profile__check(builder->profile, err);
}

static void add_text(struct profile *profile, const char *key, const char *value)
{
	if (value && *value)
		profile__add_property(profile, key, value);
}

static void describe(struct profile_builder *builder)
{
	const struct recording *recording = builder->recording;
	g_autoptr(GString) command = g_string_new(NULL);
	struct profile *profile = builder->profile;
	bool user_only = true;

	vec__for_each(word, &recording->command_line)
		g_string_append_printf(command, "%s%s", command->len ? " " : "", *word);
	vec__for_each(event, &recording->events)
		user_only &= (*event)->attr.exclude_kernel || is_off_cpu(*event) ||
			     is_software(&(*event)->attr, PERF_COUNT_SW_DUMMY);
	add_text(profile, "cmdline", command->str);
	add_text(profile, "hostname", recording->hostname);
	add_text(profile, "os release", recording->os_release);
	profile->walk_setup = chains__setup(recording);
	add_text(profile, "arch", recording->arch);
	add_text(profile, PROPERTY_NO_KERNEL, user_only ? "excluded" : NULL);
	add_text(profile, PROPERTY_FIELDS, builder->labeller ? "in labels" : NULL);
}

static void describe_gaps(struct profile_builder *builder)
{
	for (enum gap gap = 0; gap < NR_GAPS; gap++) {
		g_autofree char *key = g_strconcat(PROPERTY_MISSING, gap__name(gap), NULL);
		g_autofree char *text = gaps__describe(stream__gaps(builder->stream), gap);

		add_text(builder->profile, key, text);
	}
}

bool profile_builder__finish(struct profile_builder *builder, GError **err)
{
	branch_reader__add_jumps(builder->branches);
	describe(builder);
	describe_gaps(builder);
	return profile_builder__update(builder, err);
}

static bool choose_branch_view(struct profile_builder *builder, GError **err)
{
	enum branch_view view = builder->options->branch_view;
	bool has_branches = false;

	vec__for_each(event, &builder->recording->events)
		has_branches |= view == BRANCH_PAIRS_IF_ANY ?
					event__records_branches(*event) :
					!!((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK);
	if (view == BRANCH_PAIRS_IF_ANY)
		view = has_branches ? BRANCH_PAIRS : BRANCHES_IGNORED;
	builder->profile->branch_view = view;
	builder->profile->has_stacks = view != BRANCHES_IGNORED;
	return has_branches || view == BRANCHES_IGNORED ||
	       fail(err, "%s has no branch stacks: record with -b", stream__name(builder->stream));
}

static bool start(struct profile_builder *builder, GError **err)
{
	const struct import_options *options = builder->options;

	if (!choose_branch_view(builder, err))
		return false;
	if (options->fields && *options->fields) {
		builder->labeller =
			labeller__new(builder->profile, builder->stream, options->fields, err);
		if (!builder->labeller)
			return false;
	}
	if (!add_new_metrics(builder))
		return fail_memory(err);
	add_time_metrics(builder);
	if (builder->profile->branch_view != BRANCH_PAIRS)
		sample_namer__use_workers(builder->namer);
	return profile__check(builder->profile, err);
}

struct profile_builder *profile_builder__new(struct profile *profile, struct stream *stream,
					     const struct import_options *options, GError **err)
{
	AUTO(profile_builder) *builder = g_new0(struct profile_builder, 1);

	builder->profile = profile;
	builder->options = options;
	builder->stream = stream;
	builder->recording = stream__recording(stream);
	builder->namer = sample_namer__new(profile, stream, options->read, options->lines);
	builder->branches = branch_reader__new(profile, builder->namer);
	return start(builder, err) ? g_steal_pointer(&builder) : NULL;
}

void profile_builder__free(struct profile_builder *builder)
{
	g_clear_pointer(&builder->labeller, labeller__free);
	branch_reader__free(builder->branches);
	sample_namer__free(builder->namer);
	vec__release(&builder->metrics);
	vec__release(&builder->pmu_metrics);
	g_free(builder);
}

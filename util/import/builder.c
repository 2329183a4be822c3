// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/builder.h"

#include "util/import/perf-branches.h"
#include "util/import/perf-heap.h"
#include "util/import/perf-labels.h"
#include "util/import/perf-processes.h"
#include "util/import/perf-times.h"
#include "util/import/perf-wakers.h"
#include "util/perfdata/chains.h"

/* Samples are named this many at a time, while the stream's workers go on with the next ones. */
#define MAX_PENDING 4096
#define MAX_SLICES_OF_WAIT (1 << 20)

/* What is left to do with a sample once its stack has names. */
struct pending_sample {
	const struct event *event;
	u64 time, period;
	u32 metric, context;
	s16 cpu;
	bool is_interval;
	struct time_charge times;
	struct waker waker;
};

struct profile_builder {
	struct profile *profile;
	const struct import_options *options;
	struct stream *stream;
	const struct recording *recording;
	struct sample_namer *namer;
	/* The metric of each event, or NO_ID for one of the heap or that only tracks processes. */
	VEC(u32) metrics;
	/* For each event, the metric of its PMU alone if it is one of several parts, or NO_ID. */
	VEC(u32) pmu_metrics;
	struct branch_reader *branches;
	struct labeller *labeller;
	bool timeline_unsorted;
	struct time_metrics times;
	struct waker_reader wakers;
	struct process_reader processes;
	struct heap_reader *heap;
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

static u32 add_named_metric(struct profile_builder *builder, const struct event *event,
			    const char *name, bool restated)
{
	bool is_time =
		(attr__is_clock(&event->attr) || event__time_event(event) != NOT_A_TIME_EVENT) &&
		builder->profile->branch_view != BRANCH_PAIRS;
	struct metric metric = { .name = name,
				 .unit = is_time ? "nanoseconds" : "count",
				 .sampled = true,
				 .restated = restated || event__time_event(event) == TIME_WAKER,
				 .is_tracepoint = event->attr.type == PERF_TYPE_TRACEPOINT };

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
		u32 id = is_software(&event->attr, PERF_COUNT_SW_DUMMY) ||
					 event__heap_event(event) != NOT_A_HEAP_EVENT ?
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

static u32 context_of(struct profile_builder *builder, const struct resolved *resolved,
		      const struct pending_sample *pending)
{
	const struct import_options *options = builder->options;
	const struct sample *sample = &resolved->record.sample;
	struct context context = {
		.label = builder->labeller ? labeller__label(builder->labeller, sample) : NULL,
		.pmu = options->by_pmu ? profile__string(builder->profile, sample->event->pmu) :
					 NULL,
		.waker = options->by_waker ? pending->waker.text : NULL,
		.time = options->time_quantum ?
				sample->time - sample->time % options->time_quantum :
				0,
		.cpu = options->by_cpu ? (s32)sample->cpu : CONTEXT_UNKNOWN,
	};

	if (options->processes)
		context.command_line =
			process_reader__charge(&builder->processes, resolved,
					       pending->times.is_on_cpu ? pending->times.time : 0);
	return sample_namer__context(builder->namer, resolved, context);
}

/* Charges each earlier slice of time for its part of an interval, and returns what is left. */
static u64 charge_earlier_slices(struct profile_builder *builder, u64 end, u32 metric, u32 row,
				 u64 value)
{
	struct profile *profile = builder->profile;
	struct context context = profile->contexts.at[profile->rows.at[row].context];
	u64 quantum = builder->options->time_quantum, start = end - MIN(value, end);
	u64 last_slice = context.time;
	u32 stack = profile->rows.at[row].stack;

	for (; start < last_slice && !profile->out_of_memory; start = context.time + quantum) {
		context.time = start - start % quantum;
		profile__add_cost(
			profile, metric,
			profile__add_row(profile, stack, profile__add_context(profile, &context)),
			(struct cost){ context.time + quantum - start });
		value -= context.time + quantum - start;
	}
	return value;
}

static void charge(struct profile_builder *builder, const struct pending_sample *sample, u32 metric,
		   u32 row, u64 value)
{
	struct profile *profile = builder->profile;
	struct timed_sample timed = { sample->time,	   value,      row, metric,
				      sample->is_interval, sample->cpu };
	u64 start = sample->time - (sample->is_interval ? MIN(value, sample->time) : 0);

	if (sample->is_interval && builder->options->time_quantum)
		value = charge_earlier_slices(builder, sample->time, metric, row, value);
	profile__add_cost(profile, metric, row, (struct cost){ value, 1 });
	builder->timeline_unsorted |= sample->time < profile->last_time;
	if (!profile->first_time || start < profile->first_time)
		profile->first_time = start;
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
	for (size_t i = 0; i < ARRAY_SIZE(sample->times.metrics); i++)
		if (sample->times.metrics[i] != NO_ID)
			charge(builder, sample, sample->times.metrics[i], row, sample->times.time);
}

static void add_pending(struct profile_builder *builder)
{
	sample_namer__name(builder->namer, builder->raw, builder->named, builder->nr_pending);
	for (u32 i = 0; builder->options->read->wakers && i < builder->nr_pending; i++)
		builder->named[i].stack = waker_reader__join(
			&builder->wakers, builder->named[i].stack, &builder->pending[i].waker);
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

static bool add_sample(struct profile_builder *builder, const struct resolved *resolved,
		       GError **err)
{
	const struct import_options *options = builder->options;
	const struct sample *sample = &resolved->record.sample;
	struct pending_sample pending = {
		.event = sample->event,
		.time = sample->time,
		.period = sample->period,
		.metric = metric_of(builder, sample->event),
		.cpu = (s16)sample->cpu,
		.is_interval = sample__is_interval(sample),
		.times = time_metrics__charge(&builder->times, sample),
	};

	if (pending.metric == NO_ID)
		return fail_memory(err);
	if (pending.is_interval && options->time_quantum &&
	    sample->period / options->time_quantum > MAX_SLICES_OF_WAIT)
		return fail(err,
			    "a wait spans over a million slices of time: raise --time-quantum");
	if (options->by_waker || options->read->wakers)
		pending.waker = waker_reader__follow(&builder->wakers, resolved);
	pending.context = context_of(builder, resolved, &pending);
	if (builder->profile->branch_view == BRANCH_PAIRS)
		add_branch_pairs(builder, resolved, &pending);
	else
		add_stack(builder, resolved, &pending);
	if (builder->options->jumps)
		branch_reader__count_jumps(builder->branches, resolved, pending.context);
	return true;
}

static bool add_heap_sample(struct profile_builder *builder, const struct resolved *resolved,
			    GError **err)
{
	bool has_stack = heap_event__has_stack(event__heap_event(resolved->record.sample.event));

	return heap_reader__add(
		builder->heap, resolved,
		has_stack ? context_of(builder, resolved, &(struct pending_sample){}) : UNKNOWN_ID,
		err);
}

bool profile_builder__add(struct profile_builder *builder, const struct resolved *resolved,
			  GError **err)
{
	const struct event *event = resolved->record.sample.event;

	if (resolved->record.raw->header.type != PERF_RECORD_SAMPLE)
		process_reader__follow(&builder->processes, resolved);
	else if (!(builder->heap && event__heap_event(event) != NOT_A_HEAP_EVENT ?
			   add_heap_sample :
			   add_sample)(builder, resolved, err))
		return false;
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

static void describe(const struct profile_builder *builder, struct profile *profile)
{
	const struct recording *recording = builder->recording;
	g_autoptr(GString) command = g_string_new(NULL);
	/* Allocations alone leave out no time in the kernel. */
	bool user_only = !recording->events.nr ||
			 event__heap_event(recording->events.at[0]) == NOT_A_HEAP_EVENT;

	vec__for_each(word, &recording->command_line)
		g_string_append_printf(command, "%s%s", command->len ? " " : "", *word);
	vec__for_each(event, &recording->events)
		user_only &= (*event)->attr.exclude_kernel ||
			     event__time_event(*event) != NOT_A_TIME_EVENT ||
			     is_software(&(*event)->attr, PERF_COUNT_SW_DUMMY);
	add_text(profile, "cmdline", command->str);
	add_text(profile, "hostname", recording->hostname);
	add_text(profile, "os release", recording->os_release);
	profile->walk_setup = chains__setup(recording);
	add_text(profile, "arch", recording->arch);
	add_text(profile, PROPERTY_NO_KERNEL, user_only ? "excluded" : NULL);
	add_text(profile, PROPERTY_CUT_SHORT, recording->is_cut_short ? "cut short" : NULL);
	add_text(profile, PROPERTY_FIELDS, builder->labeller ? "in labels" : NULL);
}

void profile_builder__describe(const struct profile_builder *builder, struct profile *profile)
{
	describe(builder, profile);
	for (enum gap gap = 0; gap < NR_GAPS; gap++) {
		g_autofree char *key = g_strconcat(PROPERTY_MISSING, gap__name(gap), NULL);
		g_autofree char *text = gaps__describe(stream__gaps(builder->stream), gap);

		add_text(profile, key, text);
	}
}

bool profile_builder__finish(struct profile_builder *builder, GError **err)
{
	if (builder->heap && !heap_reader__finish(builder->heap, err))
		return false;
	builder->timeline_unsorted |= !!builder->heap;
	branch_reader__add_jumps(builder->branches);
	process_reader__finish(&builder->processes);
	profile_builder__describe(builder, builder->profile);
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

static const char *const *wanted_fields(const struct profile_builder *builder)
{
	static const char *const whole_text[] = { "trace", NULL };

	if (builder->options->trace_text && stream__tracing_data(builder->stream))
		vec__for_each(event, &builder->recording->events)
			if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
				return whole_text;
	return builder->options->fields;
}

static bool start(struct profile_builder *builder, GError **err)
{
	const char *const *fields = wanted_fields(builder);

	if (!choose_branch_view(builder, err))
		return false;
	if (fields && *fields) {
		builder->labeller = labeller__new(builder->profile, builder->stream, fields, err);
		if (!builder->labeller)
			return false;
	}
	if (!add_new_metrics(builder))
		return fail_memory(err);
	builder->times = time_metrics__add(builder->profile, builder->recording);
	builder->heap = heap_reader__new(builder->profile, builder->recording, builder->namer,
					 builder->options);
	if (builder->profile->branch_view != BRANCH_PAIRS && !builder->options->without_workers)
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
	builder->wakers = (struct waker_reader){ profile, builder->namer };
	builder->processes.profile = profile;
	return start(builder, err) ? g_steal_pointer(&builder) : NULL;
}

void profile_builder__free(struct profile_builder *builder)
{
	g_clear_pointer(&builder->labeller, labeller__free);
	g_clear_pointer(&builder->heap, heap_reader__free);
	waker_reader__release(&builder->wakers);
	process_reader__release(&builder->processes);
	branch_reader__free(builder->branches);
	sample_namer__free(builder->namer);
	vec__release(&builder->metrics);
	vec__release(&builder->pmu_metrics);
	g_free(builder);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/pipeline.h"

#include <unistd.h>

#include "util/base/text.h"
#include "util/record/build-ids.h"
#include "util/capture/off-cpu.h"
#include "util/capture/repeats.h"
#include "util/capture/synthesize.h"
#include "util/capture/target.h"
#include "util/capture/waiter.h"

/* Well within the second that a kill may cost. */
#define FLUSH_INTERVAL (250 * NSEC_PER_MSEC)
/* The CPUs whose samples one thread can unwind. */
#define CPUS_A_THREAD 8

struct pipeline {
	const struct record_options *options;
	const struct events *events;
	struct destination *destination;
	struct record_summary *summary;
	struct object_set *objects;
	struct resolver *resolver;
	struct store *store;
	/* Each is NULL where it is not needed. */
	struct build_ids *build_ids;
	struct off_cpu *off_cpu;
	struct repeats *repeats;
	/* By the clock of the records. */
	u64 now;
	/* By CLOCK_MONOTONIC. */
	u64 flushed_at, file_began_at;
};

static const struct planned_event *planned(const struct pipeline *pipeline,
					   const struct sample *sample)
{
	return &pipeline->events->plan->events.at[sample->event->index];
}

/* It comes just before the tracking event. */
static const struct event *off_cpu_event(const struct pipeline *pipeline)
{
	const struct recording *opened = pipeline->events->opened;

	return opened->events.at[opened->events.nr - 2];
}

static bool store_wait(void *context, const struct sample *wait, GError **err)
{
	return store__add_sample(((struct pipeline *)context)->store, wait, wait->cpumode, err);
}

static bool store_sample(struct pipeline *pipeline, const struct resolved *resolved, GError **err)
{
	const struct record *record = &resolved->record;
	const struct planned_event *event = planned(pipeline, &record->sample);
	struct record original;

	if (pipeline->build_ids)
		build_ids__note_sample(pipeline->build_ids, resolved);
	if (event->role == ROLE_OFF_CPU) {
		off_cpu__leave(pipeline->off_cpu, &record->sample);
		return true;
	}
	/* The resolver unwinds every stack copy, also one that is to be stored as it is. */
	if (!event->unwound && record->sample.stack_room &&
	    record__parse(&original, pipeline->events->opened, record->raw))
		record = &original;
	return store__add_sample(pipeline->store, &record->sample, record->raw->header.misc, err);
}

static bool store_resolved(struct pipeline *pipeline, bool drain, GError **err)
{
	for (const struct resolved *next; (next = resolver__pop(pipeline->resolver, drain));) {
		const struct record *record = &next->record;

		if (record->raw->header.type == PERF_RECORD_SAMPLE) {
			if (!store_sample(pipeline, next, err))
				return false;
		} else if ((pipeline->off_cpu &&
			    !off_cpu__follow(pipeline->off_cpu, record, err)) ||
			   !store__add_other(pipeline->store, record, err)) {
			return false;
		}
	}
	return true;
}

static bool resolve_now(void *context, const struct record *record, GError **err)
{
	struct pipeline *pipeline = context;

	return resolver__push(pipeline->resolver, record, err) &&
	       store_resolved(pipeline, true, err);
}

static bool store_now(void *context, const struct record *record, GError **err)
{
	return store__add_other(((struct pipeline *)context)->store, record, err);
}

static struct synthesizer synthesizer(struct pipeline *pipeline, typeof(store_now) *sink)
{
	return (struct synthesizer){
		.sink = sink,
		.context = pipeline,
		.objects = pipeline->build_ids ? pipeline->objects : NULL,
		.data_mappings = plan__tracking(pipeline->events->plan)->mmap_data,
	};
}

static bool samples_kernel(const struct plan *plan)
{
	vec__for_each(event, &plan->events)
		if (!event->attr.exclude_kernel)
			return true;
	return false;
}

static bool begin_file(struct pipeline *pipeline, const struct synthesizer *to, GError **err)
{
	pipeline->file_began_at = clock__now(CLOCK_MONOTONIC);
	return store__begin_file(pipeline->store, err) &&
	       (!samples_kernel(pipeline->events->plan) || synthesize__kernel(to, err));
}

static bool begin_first_file(struct pipeline *pipeline, GError **err)
{
	g_autoptr(GArray) pids = target__processes(pipeline->options);
	struct synthesizer to = synthesizer(pipeline, resolve_now);

	if (!begin_file(pipeline, &to, err))
		return false;
	vec__for_each(thread, &pipeline->events->attached)
		if (!synthesize__name(&to, thread->pid, thread->tid, thread->name, err))
			return false;
	for (guint i = 0; i < pids->len; i++)
		if (!synthesize__process(&to, g_array_index(pids, pid_t, i), err))
			return false;
	return store__flush(pipeline->store, err);
}

static bool end_file(struct pipeline *pipeline, GError **err)
{
	const struct record_options *options = pipeline->options;
	const char *name = pipeline->destination->name;

	if (pipeline->off_cpu && !off_cpu__settle(pipeline->off_cpu, pipeline->now, err))
		return false;
	/* Filling the cache may take a while, and the samples should not wait for it. */
	if (!store__flush(pipeline->store, err))
		return false;
	if (pipeline->build_ids)
		build_ids__store(pipeline->build_ids, store__recording(pipeline->store));
	if (!store__end_file(pipeline->store, err))
		return false;
	if (record_options__rotate(options))
		name = destination__set_aside(pipeline->destination, options->rotation.max_files,
					      err);
	g_free(pipeline->summary->name);
	pipeline->summary->name = g_strdup(name);
	return name;
}

static bool rotate(struct pipeline *pipeline, GError **err)
{
	struct synthesizer to = synthesizer(pipeline, store_now);

	return end_file(pipeline, err) && destination__reopen(pipeline->destination, err) &&
	       begin_file(pipeline, &to, err) &&
	       synthesize__machine(&to, resolver__machine(pipeline->resolver), err) &&
	       store__flush(pipeline->store, err) && destination__claim(pipeline->destination, err);
}

static struct resolver *new_resolver(const struct pipeline *pipeline)
{
	struct resolver_options options = {
		.diag = pipeline->options->diag,
		.threads = 1 + (sysconf(_SC_NPROCESSORS_ONLN) - 1) / CPUS_A_THREAD,
		.no_unwind = true,
	};

	vec__for_each(event, &pipeline->events->plan->events)
		options.no_unwind &= !event->unwound;
	return resolver__new(pipeline->events->opened, pipeline->objects, &options);
}

struct pipeline *pipeline__new(const struct events *events, struct destination *destination,
			       struct record_summary *summary, GError **err)
{
	const struct record_options *options = events->plan->options;
	const struct object_facts facts = { .monotonic_clock = options->clock == CLOCK_MONOTONIC,
					    .live = true };
	AUTO(pipeline) *pipeline = g_new(struct pipeline, 1);

	*pipeline = (struct pipeline){ options, events, destination, summary };
	pipeline->objects = object_set__new(&(struct object_options){ options->diag }, &facts);
	pipeline->resolver = new_resolver(pipeline);
	if (!options->no_build_ids)
		pipeline->build_ids = build_ids__new(pipeline->objects, options);
	if (options->off_cpu)
		pipeline->off_cpu = off_cpu__new(off_cpu_event(pipeline), store_wait, pipeline);
	if (events->may_repeat)
		pipeline->repeats = repeats__new();
	pipeline->store = store__new(events, destination, summary, err);
	return pipeline->store && begin_first_file(pipeline, err) ? g_steal_pointer(&pipeline) :
								    NULL;
}

void pipeline__free(struct pipeline *pipeline)
{
	g_clear_pointer(&pipeline->repeats, repeats__free);
	g_clear_pointer(&pipeline->off_cpu, off_cpu__free);
	g_clear_pointer(&pipeline->store, store__free);
	g_clear_pointer(&pipeline->build_ids, build_ids__free);
	g_clear_pointer(&pipeline->resolver, resolver__free);
	object_set__free(pipeline->objects);
	g_free(pipeline);
}

bool pipeline__name_workload(struct pipeline *pipeline, pid_t pid, const char *program,
			     GError **err)
{
	struct synthesizer to = synthesizer(pipeline, resolve_now);

	return synthesize__name(&to, pid, pid, text__base_name(program), err);
}

/* Undoes what the way through the kernel's unwinder and the haul did to a sample. */
static void restore_sample(struct pipeline *pipeline, struct sample *sample,
			   const struct haul_entry *entry)
{
	if (entry->stack_room)
		sample->stack_room = entry->stack_room;
	if (!bpf_unwinder__is_prepared(&sample->event->attr))
		return;
	if (bpf_unwinder__finish(sample, (u64 *)sample->callchain))
		pipeline->summary->unwound_in_kernel++;
	else
		pipeline->summary->copied += !!sample->stack.size;
}

/* No record tells of a process that is moved into the cgroup. */
static bool meet_newcomer(struct pipeline *pipeline, const struct sample *sample, GError **err)
{
	struct machine *machine = resolver__machine(pipeline->resolver);
	struct synthesizer to = synthesizer(pipeline, resolve_now);
	const struct thread *thread = machine__thread(machine, sample->pid, sample->tid);
	g_autofree char *stand_in = NULL;

	if (thread->comm_known || sample->pid <= 0)
		return true;
	to.time = sample->time;
	/* Any name at all keeps us from looking again for one that has gone. */
	stand_in = g_strdup(thread->comm);
	return store_resolved(pipeline, true, err) &&
	       synthesize__name(&to, sample->pid, sample->tid, stand_in, err) &&
	       synthesize__process(&to, sample->pid, err);
}

static bool add_record(struct pipeline *pipeline, const union perf_event *raw,
		       const struct haul_entry *entry, GError **err)
{
	struct record record;

	if (!record__parse(&record, pipeline->events->opened, raw)) {
		diag__warn(pipeline->options->diag,
			   "left out records of type %u that could not be understood",
			   raw->header.type);
		return true;
	}
	if (raw->header.type == PERF_RECORD_SAMPLE)
		restore_sample(pipeline, &record.sample, entry);
	if (pipeline->repeats && repeats__check(pipeline->repeats, &record))
		return true;
	if (pipeline->options->cgroup && raw->header.type == PERF_RECORD_SAMPLE &&
	    !meet_newcomer(pipeline, &record.sample, err))
		return false;
	return resolver__push(pipeline->resolver, &record, err) &&
	       store_resolved(pipeline, false, err);
}

struct thread_id {
	pid_t pid, tid;
};

static void list_thread(const struct thread *thread, void *threads)
{
	g_array_append_vals(threads, &(struct thread_id){ thread->process->pid, thread->tid }, 1);
}

/* Without events of its own, a thread would seem to wait for ever. */
static bool is_sure_to_have_events(const struct record_options *options, pid_t tid)
{
	vec__for_each(named, &options->tids)
		if (*named == tid)
			return true;
	return !options->tids.nr && !(options->no_inherit && options->delay);
}

static bool find_waiters(struct pipeline *pipeline, GError **err)
{
	g_autoptr(GArray) threads = g_array_new(false, false, sizeof(struct thread_id));
	const struct event *event = off_cpu_event(pipeline);
	g_autofree struct waiter *waiter = NULL;

	if (!pipeline->events->plan->events.at[event->index].unwound)
		return true;
	waiter = g_new(struct waiter, 1);
	machine__for_each_thread(resolver__machine(pipeline->resolver), list_thread, threads);
	for (guint i = 0; i < threads->len; i++) {
		struct thread_id id = g_array_index(threads, struct thread_id, i);

		if (is_sure_to_have_events(pipeline->options, id.tid) &&
		    !off_cpu__is_waiting(pipeline->off_cpu, id.tid) &&
		    waiter__sample(waiter, event, id.pid, id.tid) &&
		    !resolve_now(pipeline, &waiter->record, err))
			return false;
	}
	return true;
}

static bool is_time_to_rotate(const struct pipeline *pipeline, u64 now)
{
	u64 size = pipeline->options->rotation.size, time = pipeline->options->rotation.time;

	/* A file holds samples, however small the size: else an idle target would make thousands.
	 */
	return (size && store__size(pipeline->store) >= size &&
		store__recording(pipeline->store)->last_sample_time) ||
	       (time && now - pipeline->file_began_at >= time);
}

bool pipeline__add_haul(struct pipeline *pipeline, struct haul *haul, GError **err)
{
	u64 now;

	vec__for_each(entry, &haul->entries)
		if (!add_record(pipeline, haul__record(haul, entry), entry, err))
			return false;
	if (!store_resolved(pipeline, true, err))
		return false;
	if (haul->sampling_began && pipeline->off_cpu && !find_waiters(pipeline, err))
		return false;
	pipeline->now = haul->closed_at;
	now = clock__now(CLOCK_MONOTONIC);
	if (haul->is_last)
		return end_file(pipeline, err);
	if (haul->rotate || is_time_to_rotate(pipeline, now))
		return rotate(pipeline, err);
	if (now - pipeline->flushed_at < FLUSH_INTERVAL)
		return true;
	pipeline->flushed_at = now;
	return store__flush(pipeline->store, err);
}

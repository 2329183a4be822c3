// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/stream.h"

#include <malloc.h>

#include <time.h>

#include "util/object/object.h"
#include "util/stream/counters.h"
#include "util/stream/deferred.h"
#include "util/stream/live.h"
#include "util/stream/lives.h"
#include "util/stream/track.h"
#include "util/stream/unmapped.h"
#include "util/tracepoint/tracing-data.h"
#include "util/unwind/unwind.h"

#define FORGET_INTERVAL NSEC_PER_SEC
/* Smaller blocks are reused from a heap, which spares their page faults. */
#define MIN_MAPPED_BLOCK (4 << 20)
#define MAX_FREE_TOP (256 << 10)

struct stream {
	struct diag *diag;
	unsigned int flags;
	/* NULL for a live stream, which has @live instead. */
	struct source *source;
	struct live_source live;
	struct archive *archive;
	/* The recording within @archive. */
	struct source *member;
	struct reader *reader;
	struct recording *recording;
	struct object_set *objects;
	struct tracing_data *tracing_data;
	struct resolver *resolver;
	struct deferred *deferred;
	struct counters counters;
	struct lives *lives;
	gone_mappings gone;
	/* When objects were last forgotten, by the clock of the records. */
	u64 forgot_at;

	u32 nr_build_ids;
	u64 lost_records, lost_samples;
	struct gaps gaps;
	bool drained, finished;
	/* This takes the place of a damaged record, so that records are released in order. */
	struct perf_event_header placeholder __attribute__((aligned(8)));
};

bool stream__recognise(struct bytes head)
{
	return reader__recognise(head) || archive__recognise(head);
}

static bool open_archive(struct stream *stream, GError **err)
{
	stream->archive = archive__open(stream->source, err);
	if (!stream->archive)
		return false;
	stream->member = archive__open_recording(stream->archive, err);
	return stream->member;
}

/* In a pipe, build-ids may come at any time. */
static void learn_build_ids(struct stream *stream)
{
	if (likely(stream->nr_build_ids == stream->recording->build_ids.nr))
		return;
	track__add_build_ids(stream->objects, stream->recording, stream->nr_build_ids);
	stream->nr_build_ids = stream->recording->build_ids.nr;
}

static void open_objects(struct stream *stream, const struct object_options *options)
{
	const struct perf_event_attr *attr = &stream->recording->events.at[0]->attr;
	struct object_facts facts = {
		.kernel_release = stream->recording->os_release,
		.arch = stream->recording->arch,
		.end_time = stream->archive ? 0 : stream->source->modified,
		.monotonic_clock = attr->use_clockid && attr->clockid == CLOCK_MONOTONIC,
	};

	lives__find_epoch(stream->recording, &facts);
	stream->objects = object_set__new(options, &facts);
	if (stream->source->all.size)
		stream->lives = lives__new(stream->member ?: stream->source, stream->objects);
	if (stream->archive)
		object_set__use_archive(stream->objects, stream->archive);
	learn_build_ids(stream);
}

static void open_tracing_data(struct stream *stream)
{
	struct bytes feature = stream->recording->features[FEATURE_TRACING_DATA];
	g_autoptr(GError) err = NULL;

	if (feature.size)
		stream->tracing_data = tracing_data__parse(feature, &err);
	if (err)
		diag__warn(stream->diag, "%s: %s", stream__name(stream), err->message);
	vec__for_each(event, &stream->recording->events) {
		const char *name = tracing_data__name(stream->tracing_data, (*event)->attr.config);

		if (name && (*event)->attr.type == PERF_TYPE_TRACEPOINT && !(*event)->named)
			recording__name_event(stream->recording, *event, name);
	}
}

/* Older files do not state the span, so it takes a pass over their samples. */
bool stream__time_span(struct stream *stream, u64 *first, u64 *last, GError **err)
{
	struct source *source = stream->member ?: stream->source;
	AUTO(reader) *reader = NULL;
	const union perf_event *raw;
	u64 time;

	*first = stream->recording->first_sample_time;
	*last = stream->recording->last_sample_time;
	if (*last)
		return true;
	if (!source || !source->all.size)
		return fail(
			err,
			"a time range in percent needs a file, not a pipe: give seconds, or save the pipe to a file");
	reader = reader__open(source, NULL, err);
	for (; reader && (raw = reader__next(reader, NULL)); reader__release(reader)) {
		if (raw->header.type != PERF_RECORD_SAMPLE ||
		    !record__time(reader__recording(reader), raw, &time))
			continue;
		*first = *last ? MIN(*first, time) : time;
		*last = MAX(*last, time);
	}
	return reader;
}

static bool open_recording(struct stream *stream, bool force, GError **err)
{
	struct source *source = stream->source;

	if (source->foreign_owner && !force)
		return fail(err, "%s belongs to another user; -f reads it anyway", source->name);
	if (archive__recognise(source->head) && !open_archive(stream, err))
		return false;
	stream->reader = reader__open(stream->member ?: source, stream->diag, err);
	if (!stream->reader)
		return false;
	stream->recording = reader__recording(stream->reader);
	return true;
}

static bool read_record(void *context, struct raw_batch *input, struct record *record, GError **err)
{
	struct stream *stream = context;
	const union perf_event *raw = reader__next(stream->reader, err);

	if (raw && !record__parse(record, stream->recording, raw)) {
		diag__warn(stream->diag,
			   "%s: damaged records were left out, so costs may be too low",
			   stream->source->name);
		*record = (struct record){ .raw = (const union perf_event *)&stream->placeholder };
	}
	learn_build_ids(stream);
	return raw;
}

static void release_record(void *context)
{
	reader__release(((struct stream *)context)->reader);
}

static bool has_mixed_rings(const struct stream *stream)
{
	return !g_str_has_prefix(stream->recording->version ?: "", "perf-sf ");
}

static void start_resolving(struct stream *stream, const struct recording *recording,
			    struct record_source records, const struct stream_options *options)
{
	const struct resolver_options resolving = {
		.source = records,
		.diag = options->objects.diag,
		.threads = options->threads,
		.no_unwind = options->flags & STREAM_NO_UNWIND,
		.mixed_rings = has_mixed_rings(stream),
	};

	open_tracing_data(stream);
	stream->resolver = resolver__new(recording, stream->objects, &resolving);
	stream->deferred = deferred__new(stream->recording);
}

struct stream *stream__open(struct source *source, const struct stream_options *options,
			    GError **err)
{
	AUTO(stream) *stream = g_new(struct stream, 1);
	struct record_source records = { read_record, release_record, .context = stream };

	*stream = (struct stream){ options->objects.diag, options->flags, source };
	if (!open_recording(stream, options->objects.force, err))
		return NULL;
	open_objects(stream, &options->objects);
	records.any_thread = reader__is_plain_file(stream->reader);
	start_resolving(stream, stream->recording, records, options);
	return g_steal_pointer(&stream);
}

struct stream *stream__open_live(const struct live_source *live,
				 const struct stream_options *options)
{
	const struct object_facts facts = {
		.monotonic_clock = live->opened->events.at[0]->attr.clockid == CLOCK_MONOTONIC,
		.live = true,
		.clock = live->opened->events.at[0]->attr.clockid,
		.forgets = options->flags & STREAM_FORGETS,
	};
	struct stream *stream = g_new(struct stream, 1);

	*stream = (struct stream){ options->objects.diag, options->flags, .live = *live,
				   .recording = live->recording };
	stream->objects = object_set__new(&options->objects, &facts);
	start_resolving(stream, live->opened, live->records, options);
	return stream;
}

void stream__free(struct stream *stream)
{
	if (!stream)
		return;
	if (stream->live.close)
		stream->live.close(stream->live.context);
	counters__release(&stream->counters);
	deferred__free(stream->deferred);
	resolver__free(stream->resolver);
	g_clear_pointer(&stream->lives, lives__free);
	intern__release(&stream->gone);
	g_clear_pointer(&stream->objects, object_set__free);
	g_clear_pointer(&stream->tracing_data, tracing_data__free);
	reader__free(stream->reader);
	source__free(stream->member);
	g_clear_pointer(&stream->archive, archive__free);
	g_free(stream);
}

/* Handles a record that is not a sample. False when memory runs out. */
static bool note(struct stream *stream, const struct resolved *resolved)
{
	const union perf_event *raw = resolved->record.raw;

	if (raw->header.type == PERF_RECORD_LOST)
		stream->lost_records += raw->lost.lost;
	else if (raw->header.type == PERF_RECORD_LOST_SAMPLES)
		stream->lost_samples += raw->lost_samples.lost;
	else
		gaps__add_record(&stream->gaps, raw);
	if (raw->header.type == PERF_RECORD_LOST && has_mixed_rings(stream))
		stream->gaps.totals[TOTAL_LOST_MIXED] += raw->lost.lost;
	return raw->header.type != RECORD_CALLCHAIN_DEFERRED ||
	       deferred__complete(stream->deferred, resolved);
}

static const struct resolved *pull(struct stream *stream, GError **err)
{
	const struct resolved *next;

	if (!stream->live.next)
		return resolver__pull(stream->resolver, err);
	next = stream->live.next(stream->live.context, stream->resolver, err);
	if (!next || resolved__is_tick(next))
		object_set__note_time(stream->objects,
				      next ? next->record.sample.time : UINT64_MAX);
	return next;
}

static bool is_asked_for(const struct stream *stream, const struct resolved *other)
{
	if (stream->flags & STREAM_ALL_RECORDS)
		return other->record.raw->header.size;
	return (stream->flags & STREAM_TICKS) && resolved__is_tick(other);
}

/* The next sample that has its whole call chain, or other record that was asked for. */
static const struct resolved *next_joined(struct stream *stream, GError **err)
{
	for (;;) {
		const struct resolved *resolved = deferred__next(stream->deferred);
		GError *failure = NULL;
		bool is_sample;

		stream->finished = !resolved && stream->drained;
		if (resolved || stream->finished)
			return resolved;
		resolved = pull(stream, &failure);
		if (failure) {
			g_propagate_error(err, failure);
			return NULL;
		}
		if (!resolved) {
			stream->drained = true;
			if (stream->source)
				source__warn_if_shrunk(stream->source, stream->diag);
			deferred__give_up(stream->deferred);
			continue;
		}
		is_sample = resolved->record.raw->header.type == PERF_RECORD_SAMPLE;
		if (is_sample && !deferred__must_wait(&resolved->record.sample))
			return resolved;
		if (!(is_sample ? deferred__add(stream->deferred, resolved) :
				  note(stream, resolved))) {
			fail_memory(err);
			return NULL;
		}
		if (!is_sample && is_asked_for(stream, resolved))
			return resolved;
	}
}

const struct resolved *stream__next(struct stream *stream, GError **err)
{
	for (;;) {
		const struct resolved *resolved =
			counters__next(&stream->counters, stream->recording);

		if (stream->counters.out_of_memory) {
			fail_memory(err);
			return NULL;
		}
		if (resolved)
			return resolved;
		resolved = next_joined(stream, err);
		if (!resolved || resolved->record.raw->header.type != PERF_RECORD_SAMPLE ||
		    (stream->flags & STREAM_KEEP_GROUPS) ||
		    !counters__apply_to(&resolved->record.sample))
			return resolved;
		counters__start(&stream->counters, resolved);
	}
}

void stream__prepare_with(struct stream *stream, record_preparer *prepare, void *context)
{
	resolver__prepare_with(stream->resolver, prepare, context);
}

struct forgetting {
	struct unwind_tables *tables;
	object_visitor *visit;
	void *context;
};

static void forget_object(struct object *object, void *context)
{
	const struct forgetting *forgetting = context;

	if (forgetting->visit)
		forgetting->visit(object, forgetting->context);
	unwind_tables__forget(forgetting->tables, object);
}

/*
 * The allocator would keep the most that a backlog ever took. malloc_trim() leaves the top of other
 * threads' heaps to a threshold, which by default rises with the largest block that was freed.
 */
static void release_free_memory(void)
{
	mallopt(M_MMAP_THRESHOLD, MIN_MAPPED_BLOCK);
	mallopt(M_TRIM_THRESHOLD, MAX_FREE_TOP);
	malloc_trim(0);
}

void stream__forget(struct stream *stream, const struct resolved *tick, object_visitor *visit,
		    void *context)
{
	struct forgetting forgetting = { resolver__tables(stream->resolver), visit, context };
	struct machine *machine = resolver__machine(stream->resolver);

	if (tick->record.sample.time < stream->forgot_at + FORGET_INTERVAL)
		return;
	machine__forget_exited(machine);
	unmapped__remove(&stream->gone, machine, stream->objects);
	object_set__forget(stream->objects, forget_object, &forgetting);
	unwind_tables__compact(forgetting.tables);
	release_free_memory();
	stream->forgot_at = clock__now(stream->live.opened->events.at[0]->attr.clockid);
}

bool stream__failed(const struct stream *stream)
{
	return !stream->finished;
}

struct resolver *stream__resolver(const struct stream *stream)
{
	return stream->resolver;
}

struct tracing_data *stream__tracing_data(const struct stream *stream)
{
	return stream->tracing_data;
}

const struct tracepoint *stream__tracepoint(const struct stream *stream, const struct event *event)
{
	if (event->attr.type != PERF_TYPE_TRACEPOINT)
		return NULL;
	return tracing_data__find(stream->tracing_data, event->attr.config);
}

const char *stream__name(const struct stream *stream)
{
	return stream->source ? stream->source->name : stream->live.name;
}

const struct recording *stream__recording(const struct stream *stream)
{
	return stream->recording;
}

struct object_set *stream__objects(const struct stream *stream)
{
	return stream->objects;
}

const struct reader_stats *stream__stats(const struct stream *stream)
{
	static const struct reader_stats none;

	return stream->reader ? reader__stats(stream->reader) : &none;
}

/* A recorder may report one loss both ways: in the ring as it happens, and in total at the end. */
u64 stream__lost_samples(const struct stream *stream)
{
	return MAX(stream->lost_records, stream->lost_samples);
}

const struct gaps *stream__gaps(const struct stream *stream)
{
	return &stream->gaps;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/perf-heap.h"

#include <math.h>

#include "util/base/clock.h"

/* Timelines show allocations and the live heap at this resolution. */
#define SLICE_TIME NSEC_PER_MSEC
#define NAMING_BATCH 4096

/* The allocations of one stack in one context, and for a timeline in one slice of time. */
struct heap_site {
	u64 slice;
	u32 table, id, context, stop;

	struct raw_stack raw;
	u64 samples, time;
};

struct heap_family {
	INTERN(struct heap_site) sites;
	struct heap_replay replay;
	u32 first_metric;
};

struct heap_reader {
	struct profile *profile;
	struct sample_namer *namer;
	const struct import_options *options;
	/* These are the blocks, and the mappings. */
	struct heap_family families[2];
	u64 last_time, drawn_peak;
};

/* A fraction is rounded up or down at random, but in the same way at each reading. */
static u32 blocks_in(const struct sample *sample)
{
	u64 size = MAX(sample->weight, 1),
	    noise = hash__mix(sample->addr, sample->time) * 0x9e3779b97f4a7c15 >> 32;

	return sample->period <= size ? 1 : MIN((sample->period + noise % size) / size, UINT32_MAX);
}

struct replayed_event heap_sample__event(const struct sample *sample, u32 location)
{
	static const u8 kinds[NOT_A_HEAP_EVENT] = {
		[HEAP_EVENT_ALLOC] = MEMPROF_ALLOC, [HEAP_EVENT_REALLOC] = MEMPROF_REALLOC,
		[HEAP_EVENT_LIVE] = REPLAY_RESTATE, [HEAP_EVENT_FREE] = MEMPROF_FREE,
		[HEAP_EVENT_END] = REPLAY_LEAK,	    [HEAP_EVENT_RESIZED] = MEMPROF_REALLOC,
		[MMAP_EVENT_ALLOC] = MEMPROF_ALLOC, [MMAP_EVENT_LIVE] = REPLAY_RESTATE,
		[MMAP_EVENT_REST] = REPLAY_REST,    [MMAP_EVENT_FREE] = MEMPROF_FREE,
		[MMAP_EVENT_END] = REPLAY_LEAK,
	};
	enum heap_event kind = event__heap_event(sample->event);
	struct replayed_event event = { kinds[kind], location, sample->pid, blocks_in(sample),
					kind == HEAP_EVENT_RESIZED };

	if (kind <= MMAP_EVENT_REST) {
		event.new_address = sample->addr;
		event.new_size = sample->period;
	} else {
		event.old_address = sample->addr;
		event.old_size = sample->period;
	}
	return event;
}

bool heap_sample__is_left_out(const struct sample *sample, const struct read_options *options)
{
	return !sample->addr || (heap_event__is_carried(event__heap_event(sample->event)) &&
				 selection__uses(&options->selection, SELECT_TIMES));
}

const struct event *recording__allocations(const struct recording *recording)
{
	vec__for_each(event, &recording->events)
		if (event__heap_event(*event) == HEAP_EVENT_ALLOC)
			return *event;
	return NULL;
}

struct heap_reader *heap_reader__new(struct profile *profile, const struct recording *recording,
				     struct sample_namer *namer,
				     const struct import_options *options)
{
	const struct event *allocations = recording__allocations(recording);
	g_autofree char *interval = NULL;
	struct heap_reader *reader;

	if (!allocations)
		return NULL;
	reader = g_new(struct heap_reader, 1);
	*reader = (struct heap_reader){ profile, namer, options };
	for (int i = 0; i < 2; i++) {
		reader->families[i].first_metric = profile->metrics.nr;
		reader->families[i].replay.lacks_overrides = true;
		for (int which = 0; which < NR_HEAP_METRICS; which++) {
			struct metric metric = heap_metric(which, i);

			metric.sampled = true;
			profile__add_metric(profile, &metric);
		}
	}
	interval = g_strdup_printf("%" PRIu64, (u64)allocations->attr.sample_period);
	profile__add_property(profile, PROPERTY_HEAP_INTERVAL, interval);
	return reader;
}

void heap_reader__free(struct heap_reader *reader)
{
	for (int i = 0; i < 2; i++) {
		intern__release(&reader->families[i].sites);
		heap_replay__release(&reader->families[i].replay);
	}
	g_free(reader);
}

static u32 site_of(struct heap_reader *reader, struct heap_family *family,
		   const struct resolved *resolved, u32 context)
{
	const struct sample *sample = &resolved->record.sample;
	struct raw_stack raw = sample_namer__intern(reader->namer, resolved);
	u64 slice = reader->options->timeline ? sample->time / SLICE_TIME : 0;
	u32 id = intern_by(&family->sites, raw,
			   &(struct heap_site){ slice, raw.table, raw.id, context, raw.stop, raw, 0,
						sample->time });

	if (id != NO_ID)
		family->sites.at[id].samples++;
	for (int source = 0; source < NR_WALK_SOURCES; source++)
		reader->profile->walk_steps[source] += sample->walk.steps[source];
	return id;
}

/* A new peak gets a point of its own, in case it lasted for less than a slice. */
static bool add_to_curve(struct heap_reader *reader, GError **err)
{
	struct heap_replay *replay = &reader->families[0].replay;
	struct profile *profile = reader->profile;

	if (!heap_replay__flush(replay, err))
		return false;
	if (replay->peak_bytes > MAX(reader->drawn_peak, replay->heap_bytes) &&
	    !vec__push(&profile->live_heap,
		       (struct heap_point){ reader->last_time - 1, replay->peak_bytes }))
		return fail_memory(err);
	reader->drawn_peak = replay->peak_bytes;
	return !reader->last_time ||
	       vec__push(&profile->live_heap,
			 (struct heap_point){ reader->last_time, replay->heap_bytes }) ||
	       fail_memory(err);
}

bool heap_reader__add(struct heap_reader *reader, const struct resolved *resolved, u32 context,
		      GError **err)
{
	const struct sample *sample = &resolved->record.sample;
	enum heap_event kind = event__heap_event(sample->event);
	struct heap_family *family = &reader->families[heap_event__is_of_mapping(kind)];
	struct profile *profile = reader->profile;
	struct replayed_event event;

	if (heap_sample__is_left_out(sample, reader->options->read))
		return true;
	if (reader->options->timeline &&
	    sample->time / SLICE_TIME > reader->last_time / SLICE_TIME &&
	    !add_to_curve(reader, err))
		return false;
	reader->last_time = MAX(reader->last_time, sample->time);
	profile->first_time = MIN(profile->first_time ?: UINT64_MAX, sample->time);
	event = heap_sample__event(sample, heap_event__has_stack(kind) ?
						   site_of(reader, family, resolved, context) :
						   0);
	return heap_replay__add(&family->replay, &event, err);
}

/* A part of a site's bytes has its share of the samples, so that its noise can be told. */
static void charge_site(struct heap_reader *reader, const struct heap_family *family, u32 id,
			struct named_stack named)
{
	const struct heap_site *site = &family->sites.at[id];
	const struct location_totals *totals = &family->replay.totals.at[id];
	const struct memprof_counts *counts = totals->counts;
	u64 bytes = counts[MEMPROF_ALLOC].added + counts[MEMPROF_REALLOC].added;
	u64 values[NR_HEAP_METRICS] = { bytes,
					counts[MEMPROF_ALLOC].events +
						counts[MEMPROF_REALLOC].events,
					totals->live, totals->at_peak };
	double each = (double)site->samples / (double)MAX(bytes + totals->restated, 1);
	struct profile *profile = reader->profile;
	u32 row = profile__add_row(profile, named.stack, site->context);

	if (site->raw.stop != WALK_UNKNOWN)
		profile__add_walk_end(profile, &(struct walk_end){ site->raw.stop, named.last_dso,
								   site->samples });
	profile->has_stacks |= site->raw.has_chain;
	for (u32 which = 0; which < NR_HEAP_METRICS; which++) {
		u64 share =
			llround(each * (double)(which == HEAP_ALLOCATIONS ? bytes : values[which]));
		u32 metric = family->first_metric + which;

		if (!values[which])
			continue;
		profile__add_cost(profile, metric, row,
				  (struct cost){ values[which], MAX(share, 1) });
		if (reader->options->timeline &&
		    !vec__push(&profile->timeline,
			       (struct timed_sample){ site->time, values[which], row, metric,
						      .cpu = CONTEXT_UNKNOWN }))
			profile->out_of_memory = true;
	}
}

static void charge_sites(struct heap_reader *reader, const struct heap_family *family)
{
	g_autofree struct raw_stack *raw = g_new(struct raw_stack, NAMING_BATCH);
	g_autofree struct named_stack *named = g_new(struct named_stack, NAMING_BATCH);

	for (u32 first = 0, nr; first < family->sites.nr; first += nr) {
		nr = MIN(family->sites.nr - first, NAMING_BATCH);
		for (u32 i = 0; i < nr; i++)
			raw[i] = family->sites.at[first + i].raw;
		sample_namer__name(reader->namer, raw, named, nr);
		for (u32 i = 0; i < nr && !reader->profile->out_of_memory; i++)
			charge_site(reader, family, first + i, named[i]);
	}
}

bool heap_reader__finish(struct heap_reader *reader, GError **err)
{
	if (reader->options->timeline && !add_to_curve(reader, err))
		return false;
	for (struct heap_family *family = reader->families; family < reader->families + 2;
	     family++) {
		if (!heap_replay__finish(&family->replay, family->sites.nr, err))
			return false;
		charge_sites(reader, family);
	}
	reader->profile->last_time = MAX(reader->profile->last_time, reader->last_time);
	return true;
}

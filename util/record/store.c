// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/store.h"

#include "util/perfdata/chains.h"
#include "util/perfdata/writer.h"
#include "util/record/describe.h"

struct store {
	const struct events *events;
	const struct plan *plan;
	struct destination *destination;
	struct record_summary *summary;
	struct recording *recording;
	struct writer *writer;
	bool keeps_ids;
	/* By event: the losses that the files hold. */
	u64 *lost;
	/* The kernel has reported a loss since the events were last asked for theirs. */
	bool loss_reported;
	u64 latest;
	union {
		union perf_event record;
		u64 words[MAX_RECORD_SIZE / sizeof(u64) + 1];
	} out;
};

struct store *store__new(const struct events *events, struct destination *destination,
			 struct record_summary *summary, GError **err)
{
	struct recording *recording = describe__recording(events, err);
	struct store *store;

	if (!recording)
		return NULL;
	store = g_new0(struct store, 1);
	store->events = events;
	store->plan = events->plan;
	store->destination = destination;
	store->summary = summary;
	store->recording = recording;
	store->keeps_ids = plan__keeps_ids(events->plan);
	store->lost = g_new0(u64, recording->events.nr);
	return store;
}

void store__free(struct store *store)
{
	g_clear_pointer(&store->writer, writer__free);
	recording__free(store->recording);
	g_free(store->lost);
	g_free(store);
}

struct recording *store__recording(const struct store *store)
{
	return store->recording;
}

bool store__begin_file(struct store *store, GError **err)
{
	const struct writer_options options = {
		.fd = store->destination->fd,
		.name = store->destination->name,
		.pipe = store->destination->is_pipe,
		.compression_level = store->plan->options->compression_level,
	};

	store->recording->first_sample_time = store->recording->last_sample_time = 0;
	store->recording->build_ids.nr = 0;
	store->writer = writer__new(store->recording, &options, err);
	store->out.record.event_type = chains__marker();
	return store->writer && writer__add(store->writer, &store->out.record, err);
}

u64 store__size(const struct store *store)
{
	return writer__size(store->writer);
}

/* Gives @sample the id that the file has for it. The first event answers for tracking. */
static const struct event *translate(const struct store *store, struct sample *sample)
{
	bool own = sample->event && sample->event->index < store->recording->events.nr;
	const struct event *event = store->recording->events.at[own ? sample->event->index : 0];

	if (!own || !store->keeps_ids)
		sample->id = event->ids.at[0];
	return event;
}

bool store__add_sample(struct store *store, const struct sample *sample, u16 misc, GError **err)
{
	struct recording *recording = store->recording;
	struct sample stored = *sample;
	const struct event *event = translate(store, &stored);

	while (!sample__encode(&stored, &event->attr, misc, &store->out.record)) {
		if (!stored.nr_callchain)
			return fail(err, "a sample of %s is too large to store", event->name);
		stored.nr_callchain = stored.nr_callchain * 7 / 8;
		stored.walk.stop = WALK_TOO_DEEP;
	}
	recording->first_sample_time = MIN(recording->first_sample_time ?: UINT64_MAX, stored.time);
	recording->last_sample_time = MAX(recording->last_sample_time, stored.time);
	store->latest = MAX(store->latest, stored.time);
	store->summary->samples++;
	store->summary->stops[stored.walk.stop]++;
	return writer__add(store->writer, &store->out.record, err);
}

/* Adds the record in @out. */
static bool add_with_id(struct store *store, struct sample id, GError **err)
{
	const struct event *event = translate(store, &id);

	store->latest = MAX(store->latest, id.time);
	sample__append_id(&id, &event->attr, &store->out.record);
	return writer__add(store->writer, &store->out.record, err);
}

/* True if the file needs the LOST record itself, because the events do not count their losses. */
static bool note_loss(struct store *store, const struct record *record)
{
	const struct event *event = record->sample.event;

	if (!event || store->plan->events.at[event->index].role == ROLE_TRACKING) {
		store->summary->lost_tracking += record->raw->lost.lost;
		return false;
	}
	store->loss_reported = true;
	store->summary->overflowed += record->raw->lost.lost;
	if (event->attr.read_format & PERF_FORMAT_LOST)
		return false;
	store->summary->lost += record->raw->lost.lost;
	return true;
}

static bool is_wanted(struct store *store, const struct record *record)
{
	switch (record->raw->header.type) {
	case PERF_RECORD_LOST:
		return note_loss(store, record);
	case PERF_RECORD_LOST_SAMPLES:
		store->summary->lost += record->raw->lost_samples.lost;
		return true;
	case PERF_RECORD_THROTTLE:
		store->summary->throttles++;
		return true;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return store->plan->options->switch_events;
	default:
		return true;
	}
}

bool store__add_other(struct store *store, const struct record *record, GError **err)
{
	size_t size = record->raw->header.size - (record->sample.event ? OPENED_ID_SIZE : 0);

	if (!is_wanted(store, record))
		return true;
	memcpy(&store->out, record->raw, size);
	store->out.record.header.size = size;
	return add_with_id(store, record->sample, err);
}

/* The events' own counts are exact. A LOST record cannot say which event lost, and may never come.
 */
static bool add_losses(struct store *store, GError **err)
{
	store->loss_reported = false;
	for (u32 i = 0; i < store->recording->events.nr; i++) {
		u64 lost = events__lost(store->events, i);
		struct sample id = {
			.event = store->recording->events.at[i],
			.id = store->recording->events.at[i]->ids.at[0],
			.time = store->latest,
		};

		if (lost <= store->lost[i])
			continue;
		store->out.record.lost_samples = (struct perf_record_lost_samples){
			{ PERF_RECORD_LOST_SAMPLES, 0, sizeof(struct perf_record_lost_samples) },
			lost - store->lost[i],
		};
		store->summary->lost += lost - store->lost[i];
		store->lost[i] = lost;
		if (!add_with_id(store, id, err))
			return false;
	}
	return true;
}

bool store__flush(struct store *store, GError **err)
{
	return (!store->loss_reported || add_losses(store, err)) &&
	       writer__flush(store->writer, err);
}

bool store__end_file(struct store *store, GError **err)
{
	struct record_summary *summary = store->summary;
	u64 lost_tracking = events__lost(store->events, store->recording->events.nr);

	summary->lost_tracking = MAX(summary->lost_tracking, lost_tracking);
	if (!add_losses(store, err) || !writer__finish(store->writer, err))
		return false;
	summary->bytes += writer__size(store->writer);
	summary->files++;
	g_clear_pointer(&store->writer, writer__free);
	return true;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/store.h"

#include "util/perfdata/chains.h"
#include "util/perfdata/writer.h"

struct store {
	struct recording *recording;
	struct destination *destination;
	int compression_level;
	struct record_summary *summary;
	struct writer *writer;
	union {
		union perf_event record;
		u64 words[MAX_RECORD_SIZE / sizeof(u64) + 1];
	} out;
};

struct store *store__new(struct recording *recording, struct destination *destination,
			 int compression_level, struct record_summary *summary)
{
	struct store *store = g_new0(struct store, 1);

	store->recording = recording;
	store->destination = destination;
	store->compression_level = compression_level;
	store->summary = summary;
	return store;
}

void store__free(struct store *store)
{
	g_clear_pointer(&store->writer, writer__free);
	g_free(store);
}

bool store__begin_file(struct store *store, GError **err)
{
	const struct writer_options options = {
		.fd = store->destination->fd,
		.name = store->destination->name,
		.pipe = store->destination->is_pipe,
		.send = destination__send,
		.context = store->destination,
		.compression_level = store->compression_level,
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

/* A sample that is too large for a record loses its outermost frames. */
static bool add_sample(struct store *store, struct sample sample, u16 misc, GError **err)
{
	struct recording *recording = store->recording;

	while (!sample__encode(&sample, &sample.event->attr, misc, &store->out.record)) {
		if (!sample.nr_callchain)
			return fail(err, "a sample of %s is too large to store",
				    sample.event->name);
		sample.nr_callchain = sample.nr_callchain * 7 / 8;
		sample.walk.stop = WALK_TOO_DEEP;
	}
	recording->first_sample_time = MIN(recording->first_sample_time ?: UINT64_MAX, sample.time);
	recording->last_sample_time = MAX(recording->last_sample_time, sample.time);
	store->summary->samples++;
	store->summary->stops[sample.walk.stop]++;
	return writer__add(store->writer, &store->out.record, err);
}

static bool add_other(struct store *store, const union perf_event *raw, struct sample ids,
		      GError **err)
{
	/* Only the kernel's types of record end with ids. */
	if (raw->header.type >= PERF_RECORD_USER_TYPE_START)
		return writer__add(store->writer, raw, err);
	if (!ids.event) {
		ids.event = store->recording->events.at[0];
		ids.id = ids.event->ids.at[0];
	}
	memcpy(&store->out, raw, raw->header.size);
	sample__append_id(&ids, &ids.event->attr, &store->out.record);
	return writer__add(store->writer, &store->out.record, err);
}

bool store__add(struct store *store, const struct record *record, GError **err)
{
	if (record->raw->header.type == PERF_RECORD_SAMPLE)
		return add_sample(store, record->sample, record->raw->header.misc, err);
	return add_other(store, record->raw, record->sample, err);
}

bool store__flush(struct store *store, GError **err)
{
	return writer__flush(store->writer, err);
}

bool store__end_file(struct store *store, GError **err)
{
	if (!writer__finish(store->writer, err))
		return false;
	store->summary->bytes += writer__size(store->writer);
	store->summary->files++;
	g_clear_pointer(&store->writer, writer__free);
	return true;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/store.h"

#include "util/object/script-frames.h"
#include "util/perfdata/chains.h"
#include "util/perfdata/wall-time.h"
#include "util/perfdata/writer.h"

struct store {
	struct recording *recording;
	struct destination *destination;
	int compression_level;
	struct record_summary *summary;
	const struct object_set *objects;
	struct writer *writer;
	/* By its number in the set, one more than a frame's number in this file, or 0. */
	VEC(u32) frame_numbers;
	u32 nr_frames;
	VEC(u64) woven;
	union {
		union perf_event record;
		u64 words[MAX_RECORD_SIZE / sizeof(u64) + 1];
	} out;
};

struct store *store__new(struct recording *recording, const struct object_set *objects,
			 struct destination *destination, int compression_level,
			 struct record_summary *summary)
{
	struct store *store = g_new0(struct store, 1);

	store->recording = recording;
	store->objects = objects;
	store->destination = destination;
	store->compression_level = compression_level;
	store->summary = summary;
	return store;
}

void store__free(struct store *store)
{
	g_clear_pointer(&store->writer, writer__free);
	vec__release(&store->frame_numbers);
	vec__release(&store->woven);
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
		.diag = object_set__options(store->objects)->diag,
	};

	store->recording->first_sample_time = store->recording->last_sample_time = 0;
	store->recording->build_ids.nr = 0;
	store->writer = writer__new(store->recording, &options, err);
	store->frame_numbers.nr = store->nr_frames = 0;
	store->out.record.event_type = chains__marker(store->recording->setup);
	return store->writer && writer__add(store->writer, &store->out.record, err);
}

u64 store__size(const struct store *store)
{
	return writer__size(store->writer);
}

/* Sets *@number to the frame's number in this file, and defines it there if it is new. */
static bool define_frame(struct store *store, u32 *number, GError **err)
{
	const struct script_frame *frame = object_set__frame(store->objects, *number);
	const struct script_function *function = frame->function;
	struct frame_definition definition = { 0,
					       frame->host,
					       frame->line,
					       function->line,
					       function->module,
					       function->name,
					       function->file };

	if (!vec__pad(&store->frame_numbers, *number + 1))
		return fail_memory(err);
	if (!store->frame_numbers.at[*number]) {
		if (frame->host != NO_ID && !define_frame(store, &definition.host, err))
			return false;
		definition.number = store->nr_frames++;
		store->frame_numbers.at[*number] = store->nr_frames;
		chains__define_frame(&definition, &store->out.record);
		if (!writer__add(store->writer, &store->out.record, err))
			return false;
	}
	*number = store->frame_numbers.at[*number] - 1;
	return true;
}

static bool renumber_frames(struct store *store, struct sample *sample, GError **err)
{
	if (!vec__reserve(&store->woven, sample->nr_woven))
		return fail_memory(err);
	for (u32 i = 0; i < sample->nr_woven; i++) {
		struct woven_frame frame = woven_frame__decode(sample->woven[i]);

		if (!define_frame(store, &frame.number, err))
			return false;
		store->woven.at[i] = woven_frame__encode(frame);
	}
	sample->woven = store->woven.at;
	return true;
}

static void drop_outer_frames(struct sample *sample)
{
	sample->nr_callchain = sample->nr_callchain * 7 / 8;
	while (sample->nr_woven && woven_frame__decode(sample->woven[sample->nr_woven - 1]).index >=
					   sample->nr_callchain)
		sample->nr_woven--;
	sample->walk.stop = WALK_TOO_DEEP;
}

/* A sample that is too large for a record loses its outermost frames. */
static bool add_sample(struct store *store, struct sample sample, u16 misc, GError **err)
{
	struct recording *recording = store->recording;

	if (!renumber_frames(store, &sample, err))
		return false;
	while (!sample__encode(&sample, &sample.event->attr, misc, &store->out.record)) {
		if (!sample.nr_callchain)
			return fail(err, "a sample of %s is too large to store",
				    sample.event->name);
		store->summary->cuts.counts[sample.walk.stop]--;
		store->summary->cuts.counts[WALK_TOO_DEEP]++;
		drop_outer_frames(&sample);
	}
	recording->first_sample_time =
		MIN(recording->first_sample_time ?: UINT64_MAX, sample__start(&sample));
	recording->last_sample_time = MAX(recording->last_sample_time, sample.time);
	store->summary->samples++;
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

// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/recorder.h"

#include <signal.h>

#include "util/capture/capture.h"
#include "util/perfdata/heap-events.h"
#include "util/record/build-ids.h"
#include "util/record/store.h"

/* If the recorder is killed, the file should lack less than a second of samples. */
#define FLUSH_INTERVAL (250 * NSEC_PER_MSEC)

struct recorder {
	const struct record_options *options;
	struct record_summary *summary;
	struct capture *capture;
	struct stream *stream;
	struct destination *destination;
	struct store *store;
	/* NULL if no build-ids are stored. */
	struct build_ids *build_ids;
	/* These times are by CLOCK_MONOTONIC. */
	u64 flushed_at, file_began_at;
	/* This much of the file restates the blocks that were live before it. */
	u64 restated_size;
	/* The file has taken the place of the previous one. */
	bool claimed;
	/* The capture is being flushed, and the next tick ends the file. */
	bool rotating;
};

static bool begin_file(struct recorder *recorder, GError **err)
{
	recorder->file_began_at = clock__now(CLOCK_MONOTONIC);
	return store__begin_file(recorder->store, err);
}

static bool claim_file(struct recorder *recorder, GError **err)
{
	recorder->claimed = true;
	return store__flush(recorder->store, err) && destination__claim(recorder->destination, err);
}

static bool end_file(struct recorder *recorder, GError **err)
{
	const struct record_options *options = recorder->options;
	const char *name = recorder->destination->name;

	/* Filling the build-id cache may take a while, so write the samples first. */
	if (!store__flush(recorder->store, err))
		return false;
	if (recorder->build_ids)
		build_ids__end_file(recorder->build_ids);
	if (!store__end_file(recorder->store, err))
		return false;
	if (record_options__rotate(options))
		name = destination__set_aside(recorder->destination, options->rotation.max_files,
					      err);
	if (recorder->build_ids && recorder->destination->oldest != OLDEST_KEPT)
		build_ids__drop_file(recorder->build_ids,
				     recorder->destination->oldest == OLDEST_DELETED);
	g_free(recorder->summary->name);
	recorder->summary->name = g_strdup(name);
	return name;
}

static bool store_record(void *store, const struct record *record, GError **err)
{
	return store__add(store, record, err);
}

static bool rotate(struct recorder *recorder, GError **err)
{
	recorder->rotating = false;
	recorder->restated_size = 0;
	capture__restate_heap(recorder->capture);
	return end_file(recorder, err) && destination__reopen(recorder->destination, err) &&
	       begin_file(recorder, err) &&
	       capture__describe_state(recorder->capture, store_record, recorder->store, err) &&
	       claim_file(recorder, err);
}

static bool is_time_to_rotate(const struct recorder *recorder, const struct resolved *tick, u64 now)
{
	u64 size = recorder->options->rotation.size, time = recorder->options->rotation.time;
	bool has_samples = stream__recording(recorder->stream)->last_sample_time;

	/* Wait for a sample, or a small size would make thousands of files of an idle target. */
	return (size && has_samples &&
		store__size(recorder->store) >= recorder->restated_size + size) ||
	       (time && now - recorder->file_began_at >= time) ||
	       (recorder->options->rotation.on_signal && capture__was_signalled(tick));
}

/* The first tick shows that the target has started. Until then, an older file stays in place. */
static bool handle_tick(struct recorder *recorder, const struct resolved *tick, GError **err)
{
	u64 now = clock__now(CLOCK_MONOTONIC);

	if (!recorder->claimed && !claim_file(recorder, err))
		return false;
	if (recorder->rotating)
		return rotate(recorder, err);
	if (recorder->build_ids)
		build_ids__keep_up(recorder->build_ids);
	stream__forget(recorder->stream, tick,
		       recorder->build_ids ? build_ids__finish_object : NULL, recorder->build_ids);
	recorder->rotating = is_time_to_rotate(recorder, tick, now);
	if (recorder->rotating)
		capture__flush(recorder->capture);
	if (now - recorder->flushed_at < FLUSH_INTERVAL)
		return true;
	recorder->flushed_at = now;
	return store__flush(recorder->store, err);
}

static bool handle_record(struct recorder *recorder, const struct resolved *resolved, GError **err)
{
	if (resolved__is_tick(resolved))
		return handle_tick(recorder, resolved, err);
	if (resolved->record.raw->header.type == PERF_RECORD_SAMPLE) {
		cuts__add(&recorder->summary->cuts, resolved, resolved->record.sample.walk.stop);
		if (heap_event__is_carried(event__heap_event(resolved->record.sample.event)))
			recorder->restated_size = store__size(recorder->store);
	}
	if (recorder->build_ids)
		return store__add(recorder->store, build_ids__note(recorder->build_ids, resolved),
				  err);
	return store__add(recorder->store, &resolved->record, err);
}

static bool record(struct recorder *recorder, GError **err)
{
	/* Find out that the output cannot be written before the target starts. */
	if (!begin_file(recorder, err) || !store__flush(recorder->store, err))
		return false;
	for (const struct resolved *next; (next = stream__next(recorder->stream, err));)
		if (!handle_record(recorder, next, err))
			return false;
	return !stream__failed(recorder->stream) && end_file(recorder, err);
}

static bool open_destination(struct recorder *recorder, GError **err)
{
	recorder->destination = destination__new(recorder->options->output, err);
	if (!recorder->destination)
		return false;
	recorder->destination->capture = recorder->capture;
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (recorder->destination->is_pipe && record_options__rotate(recorder->options))
		return fail(err, "--switch-output needs a file, and not %s",
			    recorder->destination->name);
	return true;
}

static bool open_stream(struct recorder *recorder, GError **err)
{
	const struct stream_options options = {
		.objects.diag = recorder->options->capture.diag,
		.flags =
			STREAM_ALL_RECORDS | STREAM_NO_UNWIND | STREAM_KEEP_GROUPS | STREAM_FORGETS,
	};

	recorder->stream = capture__open(recorder->capture, &options, err);
	return recorder->stream;
}

static bool open_store(struct recorder *recorder, GError **err)
{
	const struct record_options *options = recorder->options;
	struct recording *recording = capture__recording(recorder->capture);
	struct object_set *objects = stream__objects(recorder->stream);

	for (char **word = options->own_command_line; word && *word; word++)
		if (!vec__push(&recording->command_line, *word))
			return fail_memory(err);
	recorder->summary->setup = recording->setup;
	if (!options->capture.no_build_ids)
		recorder->build_ids = build_ids__new(objects, recording, options);
	recorder->store = store__new(recording, objects, recorder->destination,
				     options->compression_level, recorder->summary);
	return true;
}

bool recorder__run(const struct record_options *options, struct record_summary *summary,
		   GError **err)
{
	struct recorder recorder = { options, summary, capture__new(&options->capture, err) };
	AUTO(object_set) *objects = NULL;
	bool recorded;

	if (!recorder.capture)
		return false;
	recorded = open_destination(&recorder, err) && open_stream(&recorder, err) &&
		   open_store(&recorder, err) && record(&recorder, err);
	g_clear_pointer(&recorder.store, store__free);
	g_clear_pointer(&recorder.build_ids, build_ids__free);
	g_clear_pointer(&recorder.destination, destination__free);
	/* The capture may still hold mappings, which are counted in their objects. */
	objects = recorder.stream ? object_set__get(stream__objects(recorder.stream)) : NULL;
	stream__free(recorder.stream);
	capture__finish(recorder.capture, &summary->capture);
	return recorded;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/reader.h"

#include "util/perfdata/heap-events.h"
#include "util/perfdata/wall-time.h"

struct sample_reader {
	const struct selection *selection;
	struct stream *stream;
	struct time_span recording;
	/* These are the part of an interval that was given last, and what follows that. */
	struct resolved part;
	struct time_span rest;
};

struct sample_reader *sample_reader__new(struct stream *stream, const struct read_options *options,
					 GError **err)
{
	AUTO(sample_reader) *reader = g_new(struct sample_reader, 1);

	*reader = (struct sample_reader){ &options->selection, stream };
	if (options->selection.relative_times &&
	    !stream__time_span(stream, &reader->recording.start, &reader->recording.end, err))
		return NULL;
	return g_steal_pointer(&reader);
}

struct sample_reader *sample_reader__open(struct source *source, const struct read_options *options,
					  unsigned int flags, GError **err)
{
	struct stream_options streaming = { read_options__for_objects(options), options->threads,
					    flags };
	struct stream *stream = stream__open(source, &streaming, err);

	return stream ? sample_reader__new(stream, options, err) : NULL;
}

void sample_reader__free(struct sample_reader *reader)
{
	if (reader)
		stream__free(reader->stream);
	g_free(reader);
}

static bool next_part(struct sample_reader *reader)
{
	struct time_span part = selection__clip(reader->selection, reader->rest, reader->recording);

	reader->rest.start = part.end;
	reader->part.record.sample.time = part.end;
	reader->part.record.sample.period = part.end - part.start;
	return part.end > part.start;
}

static bool selects_any(const struct sample_reader *reader, u64 start, u64 end)
{
	struct time_span part = selection__clip(reader->selection, (struct time_span){ start, end },
						reader->recording);

	return part.end > part.start;
}

/* A block of one range of time may be freed before the next begins. */
static bool releases_between_ranges(const struct sample_reader *reader, const struct sample *sample)
{
	enum heap_event kind = event__heap_event(sample->event);

	return kind != NOT_A_HEAP_EVENT && !heap_event__has_stack(kind) &&
	       selects_any(reader, 0, sample->time) &&
	       selects_any(reader, sample->time, UINT64_MAX);
}

/* Returns NULL if no part of the sample is selected. */
static const struct resolved *select_sample(struct sample_reader *reader,
					    const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;

	if (!selection__has_number(reader->selection, SELECT_CPUS, sample->cpu))
		return NULL;
	if (!selection__uses(reader->selection, SELECT_TIMES) ||
	    releases_between_ranges(reader, sample))
		return resolved;
	if (sample__start(sample) == sample->time)
		return selection__in_time(reader->selection, sample->time, reader->recording.start,
					  reader->recording.end) ?
			       resolved :
			       NULL;
	reader->part = *resolved;
	reader->rest = (struct time_span){ sample__start(sample), sample->time };
	return next_part(reader) ? &reader->part : NULL;
}

static bool can_select(const struct sample_reader *reader, const struct sample *sample,
		       GError **err)
{
	if (selection__uses(reader->selection, SELECT_CPUS) && sample->cpu == NO_CPU)
		return fail(err,
			    "%s does not say which CPU took a sample; record with --sample-cpu",
			    stream__name(reader->stream));
	return true;
}

const struct resolved *sample_reader__next(struct sample_reader *reader, GError **err)
{
	const struct resolved *resolved, *selected;

	if (reader->rest.start < reader->rest.end && next_part(reader))
		return &reader->part;
	while ((resolved = stream__next(reader->stream, err))) {
		if (resolved->record.raw->header.type != PERF_RECORD_SAMPLE)
			break;
		if ((selected = select_sample(reader, resolved)))
			return selected;
		if (!can_select(reader, &resolved->record.sample, err))
			return NULL;
	}
	return resolved;
}

struct stream *sample_reader__stream(const struct sample_reader *reader)
{
	return reader->stream;
}

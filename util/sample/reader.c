// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/reader.h"

struct sample_reader {
	const struct selection *selection;
	struct stream *stream;
	u64 first_time, last_time;
};

struct sample_reader *sample_reader__new(struct stream *stream, const struct read_options *options,
					 GError **err)
{
	AUTO(sample_reader) *reader = g_new(struct sample_reader, 1);

	*reader = (struct sample_reader){ &options->selection, stream };
	if (options->selection.relative_times &&
	    !stream__time_span(stream, &reader->first_time, &reader->last_time, err))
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

static bool is_selected(const struct sample_reader *reader, const struct sample *sample)
{
	return selection__has_number(reader->selection, SELECT_CPUS, sample->cpu) &&
	       selection__in_time(reader->selection, sample->time, reader->first_time,
				  reader->last_time);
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
	const struct resolved *resolved;

	while ((resolved = stream__next(reader->stream, err))) {
		if (resolved->record.raw->header.type != PERF_RECORD_SAMPLE ||
		    is_selected(reader, &resolved->record.sample))
			break;
		if (!can_select(reader, &resolved->record.sample, err))
			return NULL;
	}
	return resolved;
}

struct stream *sample_reader__stream(const struct sample_reader *reader)
{
	return reader->stream;
}

// SPDX-License-Identifier: GPL-2.0-only
/* A perf recording as a profile. */
#include "util/import/builder.h"
#include "util/sample/reader.h"

static bool load(struct profile *profile, struct source *source,
		 const struct import_options *options, GError **err)
{
	AUTO(sample_reader) *reader = sample_reader__open(
		source, options->read, options->processes ? STREAM_ALL_RECORDS : 0, err);
	struct stream *stream = reader ? sample_reader__stream(reader) : NULL;
	AUTO(profile_builder) *builder =
		reader ? profile_builder__new(profile, stream, options, err) : NULL;
	const struct resolved *resolved;

	if (!builder)
		return false;
	while ((resolved = sample_reader__next(reader, err)))
		if (!profile_builder__add(builder, resolved, err))
			return false;
	return !stream__failed(stream) && profile_builder__finish(builder, err);
}

const struct importer perf_importer = { stream__recognise, load };

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records of a stream, without the samples outside the selected CPUs and times. A wait is cut
 * at the edges of those times.
 */
#ifndef PERFSF_SAMPLE_READER_H
#define PERFSF_SAMPLE_READER_H

#include "util/sample/options.h"
#include "util/stream/stream.h"

struct sample_reader;

/* The reader frees @stream, and does so at once on failure. @options must outlive the reader. */
struct sample_reader *sample_reader__new(struct stream *stream, const struct read_options *options,
					 GError **err);
/* @source and @options must outlive the reader. @flags is a set of enum stream_flag. */
struct sample_reader *sample_reader__open(struct source *source, const struct read_options *options,
					  unsigned int flags, GError **err);
void sample_reader__free(struct sample_reader *reader);
DEFINE_AUTO(sample_reader)

/* As stream__next(). */
const struct resolved *sample_reader__next(struct sample_reader *reader, GError **err);
struct stream *sample_reader__stream(const struct sample_reader *reader);

#endif

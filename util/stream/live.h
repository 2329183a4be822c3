/* SPDX-License-Identifier: GPL-2.0-only */
/* What util/capture gives a stream in place of a file. */
#ifndef PERFSF_STREAM_LIVE_H
#define PERFSF_STREAM_LIVE_H

#include "util/stream/stream.h"

struct live_source {
	/* The name to use in messages. */
	const char *name;
	/* The events as the stream's consumer sees them, and as the kernel was given them. */
	struct recording *recording;
	const struct recording *opened;
	/* Parses the raw batches for the resolver. */
	struct record_source records;
	/*
	 * Pulls from @resolver, and may add, change or drop records. NULL at the end or an error.
	 */
	const struct resolved *(*next)(void *context, struct resolver *resolver, GError **err);
	/* Called when the stream is freed. Nothing may be submitted once it has returned. */
	void (*close)(void *context);
	void *context;
};

/* Copies @live. What it points to must outlive the stream. */
struct stream *stream__open_live(const struct live_source *live,
				 const struct stream_options *options);
struct resolver *stream__resolver(const struct stream *stream);

#endif

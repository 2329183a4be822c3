/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording, an archive or a live target as a sequence of resolved records in time order.
 * Deferred call chains are joined to their samples, and leader sampling gives one sample for each
 * counter that moved.
 */
#ifndef PERFSF_STREAM_STREAM_H
#define PERFSF_STREAM_STREAM_H

#include "util/object/lifetime.h"
#include "util/perfdata/gaps.h"
#include "util/perfdata/reader.h"
#include "util/stream/resolver.h"

enum stream_flag {
	/* Give every record, not only samples. */
	STREAM_ALL_RECORDS = 1 << 0,
	/* Leave stack copies as they are. */
	STREAM_NO_UNWIND = 1 << 1,
	/* Keep a leader's sample as one, with its read values. */
	STREAM_KEEP_GROUPS = 1 << 2,
	/* Give ticks too. A live stream has ten a second or more, even while its target is idle. */
	STREAM_TICKS = 1 << 3,
	/* The consumer of a live stream keeps no object, and will call stream__forget(). */
	STREAM_FORGETS = 1 << 4,
};

struct stream_options {
	struct object_options objects;
	/* The number of threads, including the caller. 0 means one for each CPU. */
	unsigned int threads;
	/* A set of enum stream_flag. */
	unsigned int flags;
};

struct stream;

bool stream__recognise(struct bytes head);
/* @source must outlive the stream. */
struct stream *stream__open(struct source *source, const struct stream_options *options,
			    GError **err);
void stream__free(struct stream *stream);
DEFINE_AUTO(stream)

/*
 * Has @prepare called for the records that are unwound from now on. NULL ends that, once the calls
 * under way have returned. A sample that is joined from two records is not prepared.
 */
void stream__prepare_with(struct stream *stream, record_preparer *prepare, void *context);

/* Valid until the next call. NULL at the end, and on an error, which sets @err. */
const struct resolved *stream__next(struct stream *stream, GError **err);

/* A tick is a FINISHED_ROUND record: the recorder had drained every ring at that point. */
static inline bool resolved__is_tick(const struct resolved *resolved)
{
	return resolved->record.raw->header.type == PERF_RECORD_FINISHED_ROUND;
}

/*
 * Call this at each tick of a stream with STREAM_FORGETS. Now and then it frees the objects that no
 * process maps any more, with their unwind tables. It first passes each to @visit, if that is
 * given.
 */
void stream__forget(struct stream *stream, const struct resolved *tick, object_visitor *visit,
		    void *context);

/* Whether the NULL was an error. */
bool stream__failed(const struct stream *stream);

/* The times of the first and last samples. Fails for a pipe, which does not state them. */
bool stream__time_span(struct stream *stream, u64 *first, u64 *last, GError **err);
/* The name to use in messages. */
const char *stream__name(const struct stream *stream);
const struct recording *stream__recording(const struct stream *stream);
/* Objects live as long as the stream, or as another reference to their set. */
struct object_set *stream__objects(const struct stream *stream);
/* NULL where the recording has none that can be read. */
struct tracing_data *stream__tracing_data(const struct stream *stream);
/* Returns NULL for other events, and where the recording lacks the format. */
const struct tracepoint *stream__tracepoint(const struct stream *stream, const struct event *event);
/* The counts may be read before the first record, and after the last. */
const struct reader_stats *stream__stats(const struct stream *stream);
/* The number of samples that were lost in the part that has been read. */
u64 stream__lost_samples(const struct stream *stream);
/* What else that part lacks. */
const struct gaps *stream__gaps(const struct stream *stream);

#endif

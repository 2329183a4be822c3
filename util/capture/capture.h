/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A live target as a stream of unwound samples in time order. A consumer reads it with
 * stream__next(), as it would read a file:
 *
 *	capture = capture__new(&options, &err);
 *	stream = capture__open(capture, &stream_options, &err);
 *	while ((resolved = stream__next(stream, &err)))
 *		...
 *	stream__free(stream);
 *	capture__finish(capture, &stats);
 *
 * The first stream__next() starts the target. The stream ends when the target does, when the time
 * is up, or on SIGINT, SIGTERM or SIGHUP. Freeing the stream earlier stops the sampling. With
 * STREAM_TICKS, a consumer gets control back ten times a second even while the target is idle.
 */
#ifndef PERFSF_CAPTURE_CAPTURE_H
#define PERFSF_CAPTURE_CAPTURE_H

#include "util/capture/options.h"
#include "util/capture/stats.h"
#include "util/capture/synthesize.h"
#include "util/stream/stream.h"

struct capture;

/*
 * Forks the workload, which then waits. Call this before the process has threads, and before it
 * opens anything that the workload should not inherit. @options must outlive the capture.
 */
struct capture *capture__new(const struct capture_options *options, GError **err);
/*
 * Opens the events, and takes over the process's signals and limits. Call it once. Here
 * STREAM_NO_UNWIND applies only to the stack copies of --call-graph dwarf.
 */
struct stream *capture__open(struct capture *capture, const struct stream_options *options,
			     GError **err);
/* Call after freeing the stream. Ends the workload, fills in @stats, and frees @capture. */
void capture__finish(struct capture *capture, struct capture_stats *stats);

/* The same as stream__recording(), for a consumer that adds to it. */
struct recording *capture__recording(const struct capture *capture);
/* Whether SIGINT, SIGTERM or SIGHUP has come, for a consumer that is waiting for something else. */
bool capture__was_told_to_stop(const struct capture *capture);

/* Call the following only when the last record that the stream gave is a tick. */

/* Whether this process received SIGUSR2 just before @tick. */
bool capture__was_signalled(const struct resolved *tick);
/* Makes the stream give the unfinished waits and the losses so far, and then the tick again. */
void capture__flush(struct capture *capture);
/* Gives @sink the records that a reader would need to start reading at this tick. */
bool capture__describe_state(const struct capture *capture, record_sink *sink, void *context,
			     GError **err);
/* Makes the stream give a sample for each block of --heap that is live. */
void capture__restate_heap(struct capture *capture);

#endif

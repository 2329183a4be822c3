/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hands records from thread to thread, for files and for live targets alike. A batch is filled by
 * one thread at a time, unwound by any thread, and taken in order by the owner of the queue. The
 * owner also fills and unwinds when it would otherwise have to wait.
 *
 * Live records have one more stage in front: another thread submits them in raw batches. The queue
 * starts on a raw batch only after the owner has taken every record of the one before.
 */
#ifndef PERFSF_STREAM_BATCH_QUEUE_H
#define PERFSF_STREAM_BATCH_QUEUE_H

#include "util/stream/raw-batch.h"
#include "util/stream/record-batch.h"

enum fill_result {
	FILL_MORE,
	/* The raw batch is used up, and another will be submitted. */
	FILL_NEEDS_INPUT,
	FILL_ENDED,
};

struct batch_queue_options {
	struct unwind_tables *tables;
	/* The number of threads, including the owner. */
	unsigned int threads;
	/* Called before a batch is used again or freed, in order, by a thread that may fill. */
	void (*recycle)(struct record_batch *batch, void *context);
	/* @input is the oldest raw batch, or NULL if the queue is not live. */
	enum fill_result (*fill)(struct record_batch *batch, struct raw_batch *input,
				 void *context);
	/* Workers may fill too, and run far ahead of the owner. */
	bool fill_anywhere;
	/* The records come from batch_queue__submit(). */
	bool live;
	void *context;
};

struct batch_queue;

struct batch_queue *batch_queue__new(const struct batch_queue_options *options);
void batch_queue__free(struct batch_queue *queue);

/* As stream__prepare_with(). */
void batch_queue__prepare_with(struct batch_queue *queue, record_preparer *prepare, void *context);

/* The oldest batch, valid until the next call. NULL at the end. */
const struct record_batch *batch_queue__take(struct batch_queue *queue);

/* Any thread may call these three. They never wait for the owner. */

/* An empty raw batch. Submit it, or free it. */
struct raw_batch *batch_queue__new_input(struct batch_queue *queue);
void batch_queue__submit(struct batch_queue *queue, struct raw_batch *input);
/* The bytes that were submitted and are still in use. */
size_t batch_queue__backlog(struct batch_queue *queue);

#endif

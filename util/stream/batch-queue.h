/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Moves batches through three stages. They are filled by one thread at a time, unwound by any
 * number, and taken in order by the owner, who does the other stages too rather than wait.
 */
#ifndef PERFSF_STREAM_BATCH_QUEUE_H
#define PERFSF_STREAM_BATCH_QUEUE_H

#include "util/stream/record-batch.h"

struct batch_queue_options {
	struct unwind_tables *tables;
	/* In all, the owner included. */
	unsigned int threads;
	/* Called before a batch is used again or freed, in order, by a thread that may fill. */
	void (*recycle)(struct record_batch *batch, void *context);
	/* NULL where the owner adds batches itself. Returns false with the last batch. */
	bool (*fill)(struct record_batch *batch, void *context);
	/* Workers may fill, and run far ahead. */
	bool fill_anywhere;
	void *context;
};

struct batch_queue;

struct batch_queue *batch_queue__new(const struct batch_queue_options *options);
void batch_queue__free(struct batch_queue *queue);

/* Without @fill: an empty batch, and the same once it is filled. Take until NULL in between. */
struct record_batch *batch_queue__begin(struct batch_queue *queue);
void batch_queue__add(struct batch_queue *queue, struct record_batch *batch);

/*
 * The oldest batch, valid until the next call. NULL when there is none; without @wait, also while
 * more input is the better use of the owner's time.
 */
const struct record_batch *batch_queue__take(struct batch_queue *queue, bool wait);

#endif

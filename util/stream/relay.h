/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Moves batches through three stages. They are filled by one thread at a time, unwound by any
 * number, and taken in order by the owner, who does the other stages too rather than wait.
 */
#ifndef PERFSF_STREAM_RELAY_H
#define PERFSF_STREAM_RELAY_H

#include "util/stream/batch.h"

struct relay_options {
	struct unwind_tables *tables;
	/* In all, the owner included. */
	unsigned int threads;
	/* Called before a batch is used again or freed, in order, by a thread that may fill. */
	void (*recycle)(struct batch *batch, void *context);
	/* NULL where the owner adds batches itself. Returns false with the last batch. */
	bool (*fill)(struct batch *batch, void *context);
	/* Workers may fill, and run far ahead. */
	bool fill_anywhere;
	void *context;
};

struct relay;

struct relay *relay__new(const struct relay_options *options);
void relay__free(struct relay *relay);

/* Without @fill: an empty batch, and the same once it is filled. Take until NULL in between. */
struct batch *relay__begin(struct relay *relay);
void relay__add(struct relay *relay, struct batch *batch);

/*
 * The oldest batch, valid until the next call. NULL when there is none; without @wait, also while
 * more input is the better use of the owner's time.
 */
const struct batch *relay__take(struct relay *relay, bool wait);

#endif

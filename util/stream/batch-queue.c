// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/batch-queue.h"

#include <pthread.h>
#include <signal.h>

#define MAX_WORKERS 15
#define BATCHES_PER_THREAD 8
/* Enough to go on working while the owner reads a large symbol table. */
#define MAX_BATCHES 128

struct batch_queue {
	struct batch_queue_options options;
	u32 capacity;
	struct unwinder *unwinder;
	bool owner_holds_one;
	/* Belongs to the thread that fills. The last one used is likeliest to be in the cache. */
	struct record_batch *spare[MAX_BATCHES + 1];
	u32 nr_spare;
	u64 recycled;

	/* Guards all below. Positions only grow: @recycled <= @taken <= @claimed <= @filled. */
	pthread_mutex_t lock;
	pthread_cond_t has_work, has_result;
	struct slot {
		struct record_batch *batch;
		bool unwound;
	} slots[MAX_BATCHES];
	u64 taken, claimed, filled;
	bool filling, input_ended, stopping;
	pthread_t workers[MAX_WORKERS];
	u32 nr_workers;
};

struct batch_queue *batch_queue__new(const struct batch_queue_options *options)
{
	struct batch_queue *queue = g_new(struct batch_queue, 1);
	unsigned int threads = MIN(options->threads, MAX_WORKERS + 1);

	*queue = (struct batch_queue){
		.options = *options,
		.capacity = options->fill_anywhere ? MAX_BATCHES : threads * BATCHES_PER_THREAD,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_work = PTHREAD_COND_INITIALIZER,
		.has_result = PTHREAD_COND_INITIALIZER,
	};
	queue->options.threads = threads;
	return queue;
}

static struct slot *slot_at(struct batch_queue *queue, u64 position)
{
	return &queue->slots[position % MAX_BATCHES];
}

static void recycle_to(struct batch_queue *queue, u64 position)
{
	while (queue->recycled < position) {
		struct record_batch *batch = slot_at(queue, queue->recycled++)->batch;

		queue->options.recycle(batch, queue->options.context);
		queue->spare[queue->nr_spare++] = batch;
	}
}

void batch_queue__free(struct batch_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->stopping = true;
	pthread_cond_broadcast(&queue->has_work);
	pthread_mutex_unlock(&queue->lock);
	for (u32 i = 0; i < queue->nr_workers; i++)
		pthread_join(queue->workers[i], NULL);

	recycle_to(queue, queue->filled);
	for (u32 i = 0; i < queue->nr_spare; i++)
		record_batch__free(queue->spare[i]);
	g_clear_pointer(&queue->unwinder, unwinder__free);
	g_free(queue);
}

struct record_batch *batch_queue__begin(struct batch_queue *queue)
{
	return queue->nr_spare ? queue->spare[--queue->nr_spare] : record_batch__new();
}

/* From here to batch_queue__add(), functions are called with the lock held. */

static void *work(void *argument);

/* Workers leave signals to the owner. If one cannot start, the others do its share. */
static void add_worker(struct batch_queue *queue)
{
	sigset_t blocked, before;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	if (!pthread_create(&queue->workers[queue->nr_workers], NULL, work, queue))
		queue->nr_workers++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Call chains that are ready made give work for one worker only: that of reading. */
static void append(struct batch_queue *queue, struct record_batch *batch)
{
	bool is_work =
		batch->nr == BATCH_SIZE &&
		(batch->nr_stack_copies || (queue->options.fill_anywhere && !queue->nr_workers));

	*slot_at(queue, queue->filled++) = (struct slot){ batch };
	if (!is_work || queue->stopping)
		return;
	if (queue->nr_workers + 1 < queue->options.threads)
		add_worker(queue);
	pthread_cond_signal(&queue->has_work);
}

static bool can_fill(const struct batch_queue *queue)
{
	return queue->options.fill && !queue->filling && !queue->input_ended &&
	       queue->filled - queue->taken < queue->capacity;
}

static void fill_next(struct batch_queue *queue)
{
	u64 taken = queue->taken;
	struct record_batch *batch;
	bool more;

	queue->filling = true;
	pthread_mutex_unlock(&queue->lock);
	recycle_to(queue, taken);
	batch = batch_queue__begin(queue);
	more = queue->options.fill(batch, queue->options.context);
	pthread_mutex_lock(&queue->lock);
	queue->filling = false;
	queue->input_ended = !more;
	append(queue, batch);
}

static void unwind_next(struct batch_queue *queue, struct unwinder **unwinder)
{
	struct slot *slot = slot_at(queue, queue->claimed++);

	if (slot->batch->nr_stack_copies) {
		pthread_mutex_unlock(&queue->lock);
		if (!*unwinder)
			*unwinder = unwinder__new(queue->options.tables);
		record_batch__unwind(slot->batch, *unwinder);
		pthread_mutex_lock(&queue->lock);
	}
	slot->unwound = true;
	pthread_cond_signal(&queue->has_result);
}

static void *work(void *argument)
{
	struct batch_queue *queue = argument;
	AUTO(unwinder) *unwinder = NULL;

	pthread_mutex_lock(&queue->lock);
	while (!queue->stopping) {
		u64 waiting = queue->filled - queue->claimed;

		if (queue->options.fill_anywhere && can_fill(queue) && waiting < queue->nr_workers)
			fill_next(queue);
		else if (waiting)
			unwind_next(queue, &unwinder);
		else
			pthread_cond_wait(&queue->has_work, &queue->lock);
	}
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

static bool is_ready(struct batch_queue *queue)
{
	return queue->taken < queue->filled && slot_at(queue, queue->taken)->unwound;
}

/* Where only the owner may fill, it first keeps the workers supplied. */
static bool prepare_oldest(struct batch_queue *queue, bool wait)
{
	while (!is_ready(queue)) {
		bool supply = queue->nr_workers && !queue->options.fill_anywhere &&
			      queue->filled - queue->taken < queue->capacity;

		if (supply && !wait)
			return false;
		if (can_fill(queue) && (supply || queue->claimed == queue->filled))
			fill_next(queue);
		else if (queue->claimed < queue->filled)
			unwind_next(queue, &queue->unwinder);
		else if (queue->taken < queue->filled || queue->filling)
			pthread_cond_wait(&queue->has_result, &queue->lock);
		else
			return false;
	}
	return true;
}

void batch_queue__add(struct batch_queue *queue, struct record_batch *batch)
{
	pthread_mutex_lock(&queue->lock);
	append(queue, batch);
	pthread_mutex_unlock(&queue->lock);
}

const struct record_batch *batch_queue__take(struct batch_queue *queue, bool wait)
{
	const struct record_batch *batch = NULL;

	pthread_mutex_lock(&queue->lock);
	queue->taken += queue->owner_holds_one;
	if (!queue->options.fill)
		recycle_to(queue, queue->taken);
	/* Waking a reader for each batch would cost more than it gains. */
	if (queue->options.fill_anywhere && can_fill(queue) &&
	    queue->filled - queue->taken <= queue->capacity / 2)
		pthread_cond_signal(&queue->has_work);
	queue->owner_holds_one = prepare_oldest(queue, wait);
	if (queue->owner_holds_one)
		batch = slot_at(queue, queue->taken)->batch;
	pthread_mutex_unlock(&queue->lock);
	return batch;
}

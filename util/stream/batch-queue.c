// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/batch-queue.h"

#include "util/base/background.h"

#define MAX_WORKERS (MAX_STREAM_THREADS - 1)
#define BATCHES_PER_THREAD 8
/* With this many, workers can go on while the owner reads a large symbol table. */
#define MAX_BATCHES 128
#define MAX_SPARE_INPUTS 4
/* Only a burst makes an input larger than this, and its memory is given back. */
#define MAX_SPARE_SIZE (4 << 20)
/* An input with much more room than it has just needed is not kept either. */
#define MAX_IDLE_ROOM (1 << 20)

struct batch_queue {
	struct batch_queue_options options;
	u32 capacity;
	struct unwinder *unwinder;
	/* For each thread, how many objects had been forgotten when its unwinder was made. */
	u64 nr_forgotten[MAX_STREAM_THREADS];
	bool owner_holds_one;
	/*
	 * Only the filling thread uses these. It takes the newest, which may still be in the cache.
	 */
	struct record_batch *spare[MAX_BATCHES + 1];
	u32 nr_spare;
	u64 recycled;

	/* The lock guards all below. Positions only grow: @recycled <= @taken <= @filled. */
	pthread_mutex_t lock;
	pthread_cond_t has_work, has_result;
	struct batch_slot {
		struct record_batch *batch;
		/* The thread that filled it. */
		u8 thread;
		bool claimed, unwound;
	} slots[MAX_BATCHES];
	u64 taken, filled;
	/* The batches that wait to be unwound: in all, and by the thread that filled them. */
	u32 nr_unclaimed, unclaimed_of[MAX_STREAM_THREADS];
	bool filling, input_ended, stopping;
	pthread_t workers[MAX_WORKERS];
	u32 nr_workers, nr_running;
	record_preparer *prepare;
	void *prepare_context;
	/* The number of batches that are being unwound and prepared. */
	u32 nr_busy;

	/* The submitted raw batches, oldest first, and the link that the next one goes into. */
	struct raw_batch *inputs, **inputs_end;
	/* Every record of the oldest raw batch has been filled into a batch. */
	bool input_used_up;
	size_t backlog;
	struct raw_batch *spare_inputs[MAX_SPARE_INPUTS];
	u32 nr_spare_inputs;
};

/* The real-time thread that submits live records must not wait for a preempted lock holder. */
static void init_lock(pthread_mutex_t *lock, bool live)
{
	pthread_mutexattr_t inherit;

	pthread_mutexattr_init(&inherit);
	pthread_mutexattr_setprotocol(&inherit, PTHREAD_PRIO_INHERIT);
	if (!live || pthread_mutex_init(lock, &inherit))
		pthread_mutex_init(lock, NULL);
	pthread_mutexattr_destroy(&inherit);
}

struct batch_queue *batch_queue__new(const struct batch_queue_options *options)
{
	struct batch_queue *queue = g_new(struct batch_queue, 1);
	unsigned int threads = MIN(options->threads, MAX_WORKERS + 1);

	*queue = (struct batch_queue){
		.options = *options,
		.capacity = options->fill_anywhere ? MAX_BATCHES : threads * BATCHES_PER_THREAD,
		.has_work = PTHREAD_COND_INITIALIZER,
		.has_result = PTHREAD_COND_INITIALIZER,
		.inputs_end = &queue->inputs,
	};
	queue->options.threads = threads;
	init_lock(&queue->lock, options->live);
	return queue;
}

static struct batch_slot *slot_at(struct batch_queue *queue, u64 position)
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
	for (struct raw_batch *next; queue->inputs; queue->inputs = next) {
		next = queue->inputs->next;
		raw_batch__free(queue->inputs);
	}
	for (u32 i = 0; i < queue->nr_spare_inputs; i++)
		raw_batch__free(queue->spare_inputs[i]);
	g_clear_pointer(&queue->unwinder, unwinder__free);
	g_free(queue);
}

/* From here to batch_queue__take(), functions are called with the lock held. */

static void *work(void *argument);

/* If no sample needs unwinding, one worker is enough, because it only has to fill. */
static void append(struct batch_queue *queue, unsigned int thread, struct record_batch *batch)
{
	bool is_work =
		batch->nr == BATCH_SIZE && (batch->nr_unfinished || queue->prepare ||
					    (queue->options.fill_anywhere && !queue->nr_workers));

	*slot_at(queue, queue->filled++) = (struct batch_slot){ batch, thread };
	queue->nr_unclaimed++;
	queue->unclaimed_of[thread]++;
	if (!is_work || queue->stopping)
		return;
	/* If a worker cannot start, the other threads do its share. */
	if (queue->nr_workers + 1 < queue->options.threads &&
	    background__start(&queue->workers[queue->nr_workers], work, queue))
		queue->nr_workers++;
	pthread_cond_signal(&queue->has_work);
}

static bool can_fill(const struct batch_queue *queue)
{
	if (queue->options.live && (!queue->inputs || queue->input_used_up))
		return false;
	return !queue->filling && !queue->input_ended &&
	       queue->filled - queue->taken < queue->capacity;
}

/* A thread keeps one batch in reserve, so that it need not sleep while another thread fills. */
static bool should_fill(const struct batch_queue *queue, unsigned int thread)
{
	return can_fill(queue) && queue->unclaimed_of[thread] <= MIN(queue->nr_workers, 1);
}

static void fill_next(struct batch_queue *queue, unsigned int thread)
{
	u64 taken = queue->taken;
	struct raw_batch *input = queue->inputs;
	struct record_batch *batch;
	enum fill_result result;

	queue->filling = true;
	pthread_mutex_unlock(&queue->lock);
	recycle_to(queue, taken);
	batch = queue->nr_spare ? queue->spare[--queue->nr_spare] : record_batch__new();
	result = queue->options.fill(batch, input, queue->options.context);
	pthread_mutex_lock(&queue->lock);
	queue->filling = false;
	queue->input_used_up = result == FILL_NEEDS_INPUT;
	queue->input_ended = result == FILL_ENDED;
	append(queue, thread, batch);
}

/* A thread prefers the batches that it has filled, since their records are in its cache. */
static struct batch_slot *claim_next(struct batch_queue *queue, unsigned int thread)
{
	u64 position = queue->taken;
	struct batch_slot *slot;

	do
		slot = slot_at(queue, position++);
	while (slot->claimed || (queue->unclaimed_of[thread] && slot->thread != thread));
	slot->claimed = true;
	queue->nr_unclaimed--;
	queue->unclaimed_of[slot->thread]--;
	return slot;
}

/* This needs no lock. */
static struct unwinder *fresh_unwinder(struct batch_queue *queue, unsigned int thread,
				       struct unwinder **unwinder)
{
	u64 nr_forgotten = unwind_tables__nr_forgotten(queue->options.tables);

	if (!*unwinder || queue->nr_forgotten[thread] != nr_forgotten) {
		unwinder__free(*unwinder);
		*unwinder = unwinder__new(queue->options.tables);
		queue->nr_forgotten[thread] = nr_forgotten;
	}
	return *unwinder;
}

static void unwind_next(struct batch_queue *queue, unsigned int thread, struct unwinder **unwinder)
{
	struct batch_slot *slot = claim_next(queue, thread);
	struct record_batch *batch = slot->batch;
	record_preparer *prepare = queue->prepare;
	void *context = queue->prepare_context;

	if (batch->nr_unfinished || prepare) {
		queue->nr_busy++;
		pthread_mutex_unlock(&queue->lock);
		if (batch->nr_unfinished)
			record_batch__unwind(batch, fresh_unwinder(queue, thread, unwinder));
		if (prepare)
			prepare(context, thread, batch->records, batch->nr);
		pthread_mutex_lock(&queue->lock);
		queue->nr_busy--;
	}
	slot->unwound = true;
	pthread_cond_signal(&queue->has_result);
}

static void *work(void *argument)
{
	struct batch_queue *queue = argument;
	AUTO(unwinder) *unwinder = NULL;
	unsigned int thread;

	pthread_mutex_lock(&queue->lock);
	thread = ++queue->nr_running;
	while (!queue->stopping) {
		if (queue->options.fill_anywhere && should_fill(queue, thread))
			fill_next(queue, thread);
		else if (queue->nr_unclaimed)
			unwind_next(queue, thread, &unwinder);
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

static bool is_worth_keeping(const struct raw_batch *input)
{
	size_t size = raw_batch__size(input), room = input->words.capacity * sizeof(u64);

	return size <= MAX_SPARE_SIZE && room <= 4 * size + MAX_IDLE_ROOM;
}

/* Freeing a large raw batch takes a while, so it is done without the lock. */
static void retire_input(struct batch_queue *queue)
{
	struct raw_batch *input = queue->inputs;

	queue->inputs = input->next;
	if (!queue->inputs)
		queue->inputs_end = &queue->inputs;
	queue->input_used_up = false;
	queue->backlog -= raw_batch__size(input);
	if (queue->nr_spare_inputs < MAX_SPARE_INPUTS && is_worth_keeping(input)) {
		input->words.nr = input->starts.nr = 0;
		queue->spare_inputs[queue->nr_spare_inputs++] = input;
		return;
	}
	pthread_mutex_unlock(&queue->lock);
	raw_batch__free(input);
	pthread_mutex_lock(&queue->lock);
}

/* If only the owner may fill, it keeps the workers supplied before it does their work. */
static bool prepare_oldest(struct batch_queue *queue)
{
	while (!is_ready(queue)) {
		bool supply = queue->nr_workers && !queue->options.fill_anywhere;
		bool is_empty = queue->taken == queue->filled;

		if (supply ? can_fill(queue) : should_fill(queue, 0))
			fill_next(queue, 0);
		else if (queue->nr_unclaimed)
			unwind_next(queue, 0, &queue->unwinder);
		else if (is_empty && queue->input_used_up)
			retire_input(queue);
		else if (is_empty && queue->input_ended)
			return false;
		else
			pthread_cond_wait(&queue->has_result, &queue->lock);
	}
	return true;
}

void batch_queue__prepare_with(struct batch_queue *queue, record_preparer *prepare, void *context)
{
	pthread_mutex_lock(&queue->lock);
	queue->prepare = prepare;
	queue->prepare_context = context;
	while (queue->nr_busy)
		pthread_cond_wait(&queue->has_result, &queue->lock);
	pthread_mutex_unlock(&queue->lock);
}

const struct record_batch *batch_queue__take(struct batch_queue *queue)
{
	const struct record_batch *batch = NULL;

	pthread_mutex_lock(&queue->lock);
	queue->taken += queue->owner_holds_one;
	/* Waking a reader for each batch would cost more than it gains. */
	if (queue->options.fill_anywhere && can_fill(queue) &&
	    queue->filled - queue->taken <= queue->capacity / 2)
		pthread_cond_signal(&queue->has_work);
	queue->owner_holds_one = prepare_oldest(queue);
	if (queue->owner_holds_one)
		batch = slot_at(queue, queue->taken)->batch;
	pthread_mutex_unlock(&queue->lock);
	return batch;
}

struct raw_batch *batch_queue__new_input(struct batch_queue *queue)
{
	struct raw_batch *input = NULL;

	pthread_mutex_lock(&queue->lock);
	if (queue->nr_spare_inputs)
		input = queue->spare_inputs[--queue->nr_spare_inputs];
	pthread_mutex_unlock(&queue->lock);
	return input ?: g_new0(struct raw_batch, 1);
}

void batch_queue__submit(struct batch_queue *queue, struct raw_batch *input)
{
	input->next = NULL;
	pthread_mutex_lock(&queue->lock);
	*queue->inputs_end = input;
	queue->inputs_end = &input->next;
	queue->backlog += raw_batch__size(input);
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->has_result);
}

size_t batch_queue__backlog(struct batch_queue *queue)
{
	size_t backlog;

	pthread_mutex_lock(&queue->lock);
	backlog = queue->backlog;
	pthread_mutex_unlock(&queue->lock);
	return backlog;
}

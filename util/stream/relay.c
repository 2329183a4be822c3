// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/relay.h"

#include <pthread.h>
#include <signal.h>

#define MAX_WORKERS 15
#define BATCHES_PER_THREAD 8
/* Enough to go on working while the owner reads a large symbol table. */
#define MAX_BATCHES 128

struct relay {
	struct relay_options options;
	u32 capacity;
	struct unwinder *unwinder;
	bool owner_holds_one;
	/* Belongs to the thread that fills. The last one used is likeliest to be in the cache. */
	struct batch *spare[MAX_BATCHES + 1];
	u32 nr_spare;
	u64 recycled;

	/* Guards all below. Positions only grow: @recycled <= @taken <= @claimed <= @filled. */
	pthread_mutex_t lock;
	pthread_cond_t has_work, has_result;
	struct slot {
		struct batch *batch;
		bool unwound;
	} slots[MAX_BATCHES];
	u64 taken, claimed, filled;
	bool filling, input_ended, stopping;
	pthread_t workers[MAX_WORKERS];
	u32 nr_workers;
};

struct relay *relay__new(const struct relay_options *options)
{
	struct relay *relay = g_new(struct relay, 1);
	unsigned int threads = MIN(options->threads, MAX_WORKERS + 1);

	*relay = (struct relay){
		.options = *options,
		.capacity = options->fill_anywhere ? MAX_BATCHES : threads * BATCHES_PER_THREAD,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_work = PTHREAD_COND_INITIALIZER,
		.has_result = PTHREAD_COND_INITIALIZER,
	};
	relay->options.threads = threads;
	return relay;
}

static struct slot *slot_at(struct relay *relay, u64 position)
{
	return &relay->slots[position % MAX_BATCHES];
}

static void recycle_to(struct relay *relay, u64 position)
{
	while (relay->recycled < position) {
		struct batch *batch = slot_at(relay, relay->recycled++)->batch;

		relay->options.recycle(batch, relay->options.context);
		relay->spare[relay->nr_spare++] = batch;
	}
}

void relay__free(struct relay *relay)
{
	pthread_mutex_lock(&relay->lock);
	relay->stopping = true;
	pthread_cond_broadcast(&relay->has_work);
	pthread_mutex_unlock(&relay->lock);
	for (u32 i = 0; i < relay->nr_workers; i++)
		pthread_join(relay->workers[i], NULL);

	recycle_to(relay, relay->filled);
	for (u32 i = 0; i < relay->nr_spare; i++)
		batch__free(relay->spare[i]);
	g_clear_pointer(&relay->unwinder, unwinder__free);
	g_free(relay);
}

struct batch *relay__begin(struct relay *relay)
{
	return relay->nr_spare ? relay->spare[--relay->nr_spare] : batch__new();
}

/* From here to relay__add(), functions are called with the lock held. */

static void *work(void *argument);

/* Workers leave signals to the owner. If one cannot start, the others do its share. */
static void add_worker(struct relay *relay)
{
	sigset_t blocked, before;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	if (!pthread_create(&relay->workers[relay->nr_workers], NULL, work, relay))
		relay->nr_workers++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Call chains that are ready made give work for one worker only: that of reading. */
static void append(struct relay *relay, struct batch *batch)
{
	bool is_work =
		batch->nr == BATCH_SIZE &&
		(batch->nr_stack_copies || (relay->options.fill_anywhere && !relay->nr_workers));

	*slot_at(relay, relay->filled++) = (struct slot){ batch };
	if (!is_work || relay->stopping)
		return;
	if (relay->nr_workers + 1 < relay->options.threads)
		add_worker(relay);
	pthread_cond_signal(&relay->has_work);
}

static bool can_fill(const struct relay *relay)
{
	return relay->options.fill && !relay->filling && !relay->input_ended &&
	       relay->filled - relay->taken < relay->capacity;
}

static void fill_next(struct relay *relay)
{
	u64 taken = relay->taken;
	struct batch *batch;
	bool more;

	relay->filling = true;
	pthread_mutex_unlock(&relay->lock);
	recycle_to(relay, taken);
	batch = relay__begin(relay);
	more = relay->options.fill(batch, relay->options.context);
	pthread_mutex_lock(&relay->lock);
	relay->filling = false;
	relay->input_ended = !more;
	append(relay, batch);
}

static void unwind_next(struct relay *relay, struct unwinder **unwinder)
{
	struct slot *slot = slot_at(relay, relay->claimed++);

	if (slot->batch->nr_stack_copies) {
		pthread_mutex_unlock(&relay->lock);
		if (!*unwinder)
			*unwinder = unwinder__new(relay->options.tables);
		batch__unwind(slot->batch, *unwinder);
		pthread_mutex_lock(&relay->lock);
	}
	slot->unwound = true;
	pthread_cond_signal(&relay->has_result);
}

static void *work(void *argument)
{
	struct relay *relay = argument;
	AUTO(unwinder) *unwinder = NULL;

	pthread_mutex_lock(&relay->lock);
	while (!relay->stopping) {
		u64 waiting = relay->filled - relay->claimed;

		if (relay->options.fill_anywhere && can_fill(relay) && waiting < relay->nr_workers)
			fill_next(relay);
		else if (waiting)
			unwind_next(relay, &unwinder);
		else
			pthread_cond_wait(&relay->has_work, &relay->lock);
	}
	pthread_mutex_unlock(&relay->lock);
	return NULL;
}

static bool is_ready(struct relay *relay)
{
	return relay->taken < relay->filled && slot_at(relay, relay->taken)->unwound;
}

/* Where only the owner may fill, it first keeps the workers supplied. */
static bool prepare_oldest(struct relay *relay, bool wait)
{
	while (!is_ready(relay)) {
		bool supply = relay->nr_workers && !relay->options.fill_anywhere &&
			      relay->filled - relay->taken < relay->capacity;

		if (supply && !wait)
			return false;
		if (can_fill(relay) && (supply || relay->claimed == relay->filled))
			fill_next(relay);
		else if (relay->claimed < relay->filled)
			unwind_next(relay, &relay->unwinder);
		else if (relay->taken < relay->filled || relay->filling)
			pthread_cond_wait(&relay->has_result, &relay->lock);
		else
			return false;
	}
	return true;
}

void relay__add(struct relay *relay, struct batch *batch)
{
	pthread_mutex_lock(&relay->lock);
	append(relay, batch);
	pthread_mutex_unlock(&relay->lock);
}

const struct batch *relay__take(struct relay *relay, bool wait)
{
	const struct batch *batch = NULL;

	pthread_mutex_lock(&relay->lock);
	relay->taken += relay->owner_holds_one;
	if (!relay->options.fill)
		recycle_to(relay, relay->taken);
	/* Waking a reader for each batch would cost more than it gains. */
	if (relay->options.fill_anywhere && can_fill(relay) &&
	    relay->filled - relay->taken <= relay->capacity / 2)
		pthread_cond_signal(&relay->has_work);
	relay->owner_holds_one = prepare_oldest(relay, wait);
	if (relay->owner_holds_one)
		batch = slot_at(relay, relay->taken)->batch;
	pthread_mutex_unlock(&relay->lock);
	return batch;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Batches go round a ring: the caller fills one, any thread unwinds it, and the caller gives its
 * records out. While it waits for the oldest batch, the caller unwinds too.
 */
#include "util/stream/resolver.h"

#include <pthread.h>
#include <signal.h>

#include "util/stream/batch.h"
#include "util/stream/track.h"

#define MAX_WORKERS 15
#define BATCHES_PER_THREAD 8

struct slot {
	struct batch batch;
	const struct arch *arch;
	bool unwound;
};

struct resolver {
	const struct recording *recording;
	struct object_set *objects;
	struct resolver_options options;
	struct machine *machine;
	struct unwind_tables *tables;
	struct unwinder *unwinder;

	/* Positions only grow: @oldest <= @unclaimed <= @filling, each modulo @nr_slots. */
	struct slot *slots;
	u32 nr_slots;
	u64 oldest, unclaimed, filling;
	/* How many records of the oldest batch were given out. */
	u32 given;

	/* Guards @unclaimed, @filling, @stopping and each @unwound, once there are workers. */
	pthread_mutex_t lock;
	pthread_cond_t work_added, work_done;
	pthread_t workers[MAX_WORKERS];
	u32 nr_workers;
	bool stopping;
};

struct resolver *resolver__new(const struct recording *recording, struct object_set *objects,
			       const struct resolver_options *options)
{
	struct resolver *resolver = g_new(struct resolver, 1);
	unsigned int threads = MIN(options->threads ?: g_get_num_processors(), MAX_WORKERS + 1);

	*resolver = (struct resolver){
		.recording = recording,
		.objects = objects,
		.options = *options,
		.machine = machine__new(),
		.tables = unwind_tables__new(options->diag),
		.nr_slots = threads * BATCHES_PER_THREAD,
		.slots = g_new0(struct slot, threads * BATCHES_PER_THREAD),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.work_added = PTHREAD_COND_INITIALIZER,
		.work_done = PTHREAD_COND_INITIALIZER,
	};
	resolver->options.threads = threads;
	return resolver;
}

void resolver__free(struct resolver *resolver)
{
	if (!resolver)
		return;
	pthread_mutex_lock(&resolver->lock);
	resolver->stopping = true;
	pthread_cond_broadcast(&resolver->work_added);
	pthread_mutex_unlock(&resolver->lock);
	for (u32 i = 0; i < resolver->nr_workers; i++)
		pthread_join(resolver->workers[i], NULL);

	for (u32 i = 0; i < resolver->nr_slots; i++) {
		batch__clear(&resolver->slots[i].batch);
		vec__release(&resolver->slots[i].batch.chains);
	}
	g_free(resolver->slots);
	g_clear_pointer(&resolver->unwinder, unwinder__free);
	unwind_tables__free(resolver->tables);
	machine__free(resolver->machine);
	g_free(resolver);
}

struct machine *resolver__machine(struct resolver *resolver)
{
	return resolver->machine;
}

static struct slot *slot_at(const struct resolver *resolver, u64 position)
{
	return &resolver->slots[position % resolver->nr_slots];
}

static void unwind(struct resolver *resolver, struct slot *slot, struct unwinder **unwinder)
{
	if (!slot->batch.nr_stack_copies)
		return;
	if (!*unwinder)
		*unwinder = unwinder__new(resolver->tables);
	batch__unwind(&slot->batch, *unwinder, slot->arch, resolver->recording->swapped);
}

/* Called with the lock held. */
static void unwind_next(struct resolver *resolver, struct unwinder **unwinder)
{
	struct slot *slot = slot_at(resolver, resolver->unclaimed++);

	pthread_mutex_unlock(&resolver->lock);
	unwind(resolver, slot, unwinder);
	pthread_mutex_lock(&resolver->lock);
	__atomic_store_n(&slot->unwound, true, __ATOMIC_RELEASE);
	pthread_cond_signal(&resolver->work_done);
}

static void *work(void *argument)
{
	struct resolver *resolver = argument;
	AUTO(unwinder) *unwinder = NULL;

	pthread_mutex_lock(&resolver->lock);
	while (!resolver->stopping) {
		if (resolver->unclaimed < resolver->filling)
			unwind_next(resolver, &unwinder);
		else
			pthread_cond_wait(&resolver->work_added, &resolver->lock);
	}
	pthread_mutex_unlock(&resolver->lock);
	return NULL;
}

/* Workers leave signals to the caller. If one cannot start, the caller does its share. */
static void add_worker(struct resolver *resolver)
{
	sigset_t blocked, before;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	if (!pthread_create(&resolver->workers[resolver->nr_workers], NULL, work, resolver))
		resolver->nr_workers++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void close_batch(struct resolver *resolver)
{
	struct slot *slot = slot_at(resolver, resolver->filling);
	bool is_work = slot->batch.nr_stack_copies;

	slot->arch = is_work ? arch__find(resolver->recording->arch) : NULL;
	if (is_work && slot->batch.nr == BATCH_SIZE &&
	    resolver->nr_workers + 1 < resolver->options.threads)
		add_worker(resolver);
	pthread_mutex_lock(&resolver->lock);
	slot->unwound = false;
	resolver->filling++;
	if (is_work && slot->batch.nr == BATCH_SIZE)
		pthread_cond_signal(&resolver->work_added);
	pthread_mutex_unlock(&resolver->lock);
}

static const struct thread *thread_of(struct resolver *resolver, const struct record *record)
{
	const union perf_event *raw = record->raw;

	/* Records that perf made up have no ids but their own. */
	switch (raw->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_NAMESPACES:
		return machine__thread(resolver->machine, raw->comm.pid, raw->comm.tid);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return machine__thread(resolver->machine, raw->fork.pid, raw->fork.tid);
	default:
		return machine__thread(resolver->machine, record->sample.pid, record->sample.tid);
	}
}

bool resolver__push(struct resolver *resolver, const struct record *record, GError **err)
{
	struct batch *batch = &slot_at(resolver, resolver->filling)->batch;
	const struct thread *thread;

	if (record->raw->header.type != PERF_RECORD_SAMPLE &&
	    !track__apply(resolver->machine, resolver->objects, record->raw))
		return fail_memory(err);
	thread = thread_of(resolver, record);
	batch->records[batch->nr++] = (struct resolved){
		.record = *record,
		.comm = g_ref_string_acquire(thread->comm),
		.user = address_space__get(thread->process->space),
		.kernel = address_space__get(*machine__kernel(resolver->machine)),
	};
	batch->nr_stack_copies += !resolver->options.no_unwind && batch__is_stack_copy(record);
	if (batch->nr == BATCH_SIZE)
		close_batch(resolver);
	return true;
}

static void finish_oldest(struct resolver *resolver)
{
	pthread_mutex_lock(&resolver->lock);
	while (!slot_at(resolver, resolver->oldest)->unwound) {
		if (resolver->unclaimed < resolver->filling)
			unwind_next(resolver, &resolver->unwinder);
		else
			pthread_cond_wait(&resolver->work_done, &resolver->lock);
	}
	pthread_mutex_unlock(&resolver->lock);
}

/* Makes the oldest batch ready to be given out, unless more input is the better use of time. */
static bool prepare_oldest(struct resolver *resolver, bool drain)
{
	struct slot *slot = slot_at(resolver, resolver->oldest);

	if (resolver->oldest == resolver->filling) {
		if (!drain || !slot->batch.nr)
			return false;
		close_batch(resolver);
	}
	if (__atomic_load_n(&slot->unwound, __ATOMIC_ACQUIRE))
		return true;
	if (!drain && resolver->nr_workers && slot->batch.nr_stack_copies &&
	    resolver->filling - resolver->oldest < resolver->nr_slots)
		return false;
	finish_oldest(resolver);
	return true;
}

const struct resolved *resolver__pop(struct resolver *resolver, bool drain)
{
	struct batch *batch = &slot_at(resolver, resolver->oldest)->batch;

	if (resolver->given && resolver->given == batch->nr) {
		batch__clear(batch);
		resolver->given = 0;
		batch = &slot_at(resolver, ++resolver->oldest)->batch;
	}
	if (!resolver->given && !prepare_oldest(resolver, drain))
		return NULL;
	return &batch->records[resolver->given++];
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/deferred.h"

/* A thread that dies in the kernel never sends its user frames, so the queue needs a limit. */
#define MAX_WAITING (1 << 20)

struct deferred_sample {
	struct resolved resolved;
	u64 cookie;
	/* Links it into the queue of waiting samples, and later into the queue of ready ones. */
	GList link;
	/* Links it into its thread's queue while it waits. */
	GList thread_link;
	u64 *joined;
	u64 raw[];
};

struct deferred {
	const struct recording *recording;
	GQueue waiting, ready;
	/* The waiting samples of each thread, oldest first. */
	INTERN(struct deferred_thread {
		s64 tid;
		GQueue samples;
	})
	threads;
	struct deferred_sample *given;
};

struct deferred *deferred__new(const struct recording *recording)
{
	struct deferred *deferred = g_new0(struct deferred, 1);

	deferred->recording = recording;
	return deferred;
}

static void free_waiting(struct deferred_sample *waiting)
{
	resolved__put(&waiting->resolved);
	g_free(waiting->joined);
	g_free(waiting);
}

void deferred__free(struct deferred *deferred)
{
	if (!deferred)
		return;
	deferred__give_up(deferred);
	while (deferred__next(deferred))
		continue;
	intern__release(&deferred->threads);
	g_free(deferred);
}

bool deferred__must_wait(const struct sample *sample)
{
	return sample->nr_callchain >= 2 &&
	       sample->callchain[sample->nr_callchain - 2] == CONTEXT_USER_DEFERRED;
}

/* NULL if no sample of @tid has ever waited. */
static GQueue *samples_of(struct deferred *deferred, s32 tid)
{
	u32 index = intern__find_by(&deferred->threads, samples, &(struct deferred_thread){ tid });

	return index == NO_ID ? NULL : &deferred->threads.at[index].samples;
}

static void make_ready(struct deferred *deferred, struct deferred_sample *waiting)
{
	g_queue_unlink(samples_of(deferred, waiting->resolved.record.sample.tid),
		       &waiting->thread_link);
	if (!waiting->joined)
		waiting->resolved.record.sample.walk.stop = WALK_NO_USER_STATE;
	g_queue_unlink(&deferred->waiting, &waiting->link);
	g_queue_push_tail_link(&deferred->ready, &waiting->link);
}

static void enqueue(struct deferred *deferred, struct deferred_sample *waiting)
{
	waiting->link.data = waiting->thread_link.data = waiting;
	g_queue_push_tail_link(samples_of(deferred, waiting->resolved.record.sample.tid),
			       &waiting->thread_link);
	g_queue_push_tail_link(&deferred->waiting, &waiting->link);
	if (deferred->waiting.length > MAX_WAITING)
		make_ready(deferred, deferred->waiting.head->data);
}

bool deferred__add(struct deferred *deferred, const struct resolved *resolved)
{
	const struct deferred_thread thread = { resolved->record.sample.tid };
	u16 size = resolved->record.raw->header.size;
	struct deferred_sample *waiting;
	struct sample *sample;

	if (intern_by(&deferred->threads, samples, &thread) == NO_ID)
		return false;
	waiting = g_try_malloc0(sizeof(*waiting) + size);
	if (!waiting)
		return false;
	sample = &waiting->resolved.record.sample;
	memcpy(waiting->raw, resolved->record.raw, size);
	if (!record__parse(&waiting->resolved.record, deferred->recording, (void *)waiting->raw) ||
	    !deferred__must_wait(sample)) {
		g_free(waiting);
		return true;
	}
	waiting->resolved.comm = resolved->comm;
	waiting->resolved.user = resolved->user;
	waiting->resolved.kernel = resolved->kernel;
	resolved__get(resolved);
	waiting->cookie = sample->callchain[sample->nr_callchain - 1];
	sample->nr_callchain -= 2;
	enqueue(deferred, waiting);
	return true;
}

static bool join(struct deferred_sample *waiting, const struct resolved *user_part)
{
	const struct sample *user = &user_part->record.sample;
	struct sample *sample = &waiting->resolved.record.sample;
	u32 nr = sample->nr_callchain;

	waiting->joined = g_try_new(u64, nr + 1 + user->nr_callchain);
	if (!waiting->joined)
		return false;
	memcpy(waiting->joined, sample->callchain, nr * sizeof(u64));
	waiting->joined[nr] = PERF_CONTEXT_USER;
	memcpy(waiting->joined + nr + 1, user->callchain, user->nr_callchain * sizeof(u64));
	sample->callchain = waiting->joined;
	sample->nr_callchain = nr + 1 + user->nr_callchain;
	/* The frames are from the return to user space, and an exec may have come in between. */
	address_space__put((struct address_space *)waiting->resolved.user);
	waiting->resolved.user = address_space__get((struct address_space *)user_part->user);
	return true;
}

bool deferred__complete(struct deferred *deferred, const struct resolved *user_part)
{
	u64 cookie = user_part->record.raw->sample.array[0];
	const GQueue *queue = samples_of(deferred, user_part->record.sample.tid);

	/*
	 * A sample with another cookie is from an earlier entry to the kernel. Its frames were
	 * lost.
	 */
	while (queue && queue->head) {
		struct deferred_sample *waiting = queue->head->data;

		if (waiting->cookie == cookie && !join(waiting, user_part))
			return false;
		make_ready(deferred, waiting);
	}
	return true;
}

void deferred__give_up(struct deferred *deferred)
{
	while (deferred->waiting.head)
		make_ready(deferred, deferred->waiting.head->data);
}

const struct resolved *deferred__next(struct deferred *deferred)
{
	GList *link = g_queue_pop_head_link(&deferred->ready);

	g_clear_pointer(&deferred->given, free_waiting);
	if (!link)
		return NULL;
	deferred->given = link->data;
	return &deferred->given->resolved;
}

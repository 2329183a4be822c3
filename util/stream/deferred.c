// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/deferred.h"

/* A thread that dies in the kernel never answers. */
#define MAX_WAITING (1 << 20)

struct waiting {
	struct resolved resolved;
	u64 cookie;
	/* In the queue of all that wait, and then in that of the ready ones. */
	GList link;
	u64 *joined;
	u64 raw[];
};

struct deferred {
	const struct recording *recording;
	GQueue waiting, ready;
	/* From a tid to a GQueue of its samples, oldest first. */
	GHashTable *by_thread;
	struct waiting *given;
};

struct deferred *deferred__new(const struct recording *recording)
{
	struct deferred *deferred = g_new0(struct deferred, 1);

	deferred->recording = recording;
	deferred->by_thread = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);
	return deferred;
}

static void free_waiting(struct waiting *waiting)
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
	g_hash_table_unref(deferred->by_thread);
	g_free(deferred);
}

bool deferred__must_wait(const struct sample *sample)
{
	return sample->nr_callchain >= 2 &&
	       sample->callchain[sample->nr_callchain - 2] == CONTEXT_USER_DEFERRED;
}

/* @waiting is the oldest of its thread. */
static void make_ready(struct deferred *deferred, struct waiting *waiting)
{
	void *tid = GINT_TO_POINTER(waiting->resolved.record.sample.tid);
	GQueue *queue = g_hash_table_lookup(deferred->by_thread, tid);

	g_queue_pop_head(queue);
	if (!queue->length)
		g_hash_table_remove(deferred->by_thread, tid);
	if (!waiting->joined)
		waiting->resolved.record.sample.walk.stop = WALK_NO_USER_STATE;
	g_queue_unlink(&deferred->waiting, &waiting->link);
	g_queue_push_tail_link(&deferred->ready, &waiting->link);
}

static void enqueue(struct deferred *deferred, struct waiting *waiting)
{
	void *tid = GINT_TO_POINTER(waiting->resolved.record.sample.tid);
	GQueue *queue = g_hash_table_lookup(deferred->by_thread, tid);

	if (!queue)
		g_hash_table_insert(deferred->by_thread, tid, queue = g_queue_new());
	g_queue_push_tail(queue, waiting);
	waiting->link.data = waiting;
	g_queue_push_tail_link(&deferred->waiting, &waiting->link);
	if (deferred->waiting.length > MAX_WAITING)
		make_ready(deferred, deferred->waiting.head->data);
}

bool deferred__add(struct deferred *deferred, const struct resolved *resolved)
{
	u16 size = resolved->record.raw->header.size;
	struct waiting *waiting = g_try_malloc0(sizeof(*waiting) + size);
	struct sample *sample;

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

static bool join(struct waiting *waiting, const struct resolved *user_part)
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
	/* The addresses are those of the return to user space, which an exec changes. */
	address_space__put((struct address_space *)waiting->resolved.user);
	waiting->resolved.user = address_space__get((struct address_space *)user_part->user);
	return true;
}

bool deferred__complete(struct deferred *deferred, const struct resolved *user_part)
{
	void *tid = GINT_TO_POINTER(user_part->record.sample.tid);
	u64 cookie = user_part->record.raw->sample.array[0];
	GQueue *queue;

	/* Samples with another cookie are from an earlier entry, whose answer was lost. */
	while ((queue = g_hash_table_lookup(deferred->by_thread, tid))) {
		struct waiting *waiting = queue->head->data;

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

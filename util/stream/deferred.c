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

struct user_part {
	u64 cookie;
	u64 *frames;
	u32 nr_frames;
	bool is_known;
	struct address_space *space;
};

struct deferred {
	const struct recording *recording;
	GQueue waiting, ready;
	/* The waiting samples of each thread, oldest first. */
	INTERN(struct deferred_thread {
		s64 tid;
		GQueue samples;
		/* The thread's last user frames, which later samples may still refer to. */
		struct user_part last;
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

static void release_user_part(struct user_part *part)
{
	g_free(part->frames);
	address_space__put(part->space);
}

void deferred__free(struct deferred *deferred)
{
	if (!deferred)
		return;
	deferred__give_up(deferred);
	while (deferred__next(deferred))
		continue;
	vec__for_each(thread, &deferred->threads)
		release_user_part(&thread->last);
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

static struct deferred_thread *add_thread(struct deferred *deferred, s32 tid)
{
	u32 index = intern_by(&deferred->threads, samples, &(struct deferred_thread){ tid });

	return index == NO_ID ? NULL : &deferred->threads.at[index];
}

static bool join(struct deferred_sample *waiting, const struct user_part *user)
{
	struct sample *sample = &waiting->resolved.record.sample;
	u32 nr = sample->nr_callchain;

	waiting->joined = g_try_new(u64, nr + 1 + user->nr_frames);
	if (!waiting->joined)
		return false;
	memcpy(waiting->joined, sample->callchain, nr * sizeof(u64));
	waiting->joined[nr] = PERF_CONTEXT_USER;
	memcpy(waiting->joined + nr + 1, user->frames, user->nr_frames * sizeof(u64));
	sample->callchain = waiting->joined;
	sample->nr_callchain = nr + 1 + user->nr_frames;
	/* The frames are from the return to user space, and an exec may have come in between. */
	address_space__put((struct address_space *)waiting->resolved.user);
	waiting->resolved.user = address_space__get(user->space);
	return true;
}

/* The kernel sends the frames once for each entry, and the rest of the way out may be sampled. */
static bool join_if_sent(struct deferred *deferred, struct deferred_sample *waiting,
			 const struct user_part *last)
{
	if (!last->is_known || last->cookie != waiting->cookie)
		return true;
	if (!join(waiting, last))
		return false;
	make_ready(deferred, waiting);
	return true;
}

bool deferred__add(struct deferred *deferred, const struct resolved *resolved)
{
	const struct deferred_thread *thread = add_thread(deferred, resolved->record.sample.tid);
	u16 size = resolved->record.raw->header.size;
	struct deferred_sample *waiting;
	struct sample *sample;

	if (!thread)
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
	return join_if_sent(deferred, waiting, &thread->last);
}

bool deferred__complete(struct deferred *deferred, const struct resolved *user_part)
{
	const struct sample *user = &user_part->record.sample;
	struct deferred_thread *thread = add_thread(deferred, user->tid);
	u64 *frames = g_try_new(u64, user->nr_callchain + 1);

	if (!thread || !frames) {
		g_free(frames);
		return false;
	}
	memcpy(frames, user->callchain, user->nr_callchain * sizeof(u64));
	release_user_part(&thread->last);
	thread->last =
		(struct user_part){ user_part->record.raw->sample.array[0], frames,
				    user->nr_callchain, true,
				    address_space__get((struct address_space *)user_part->user) };
	/*
	 * A sample with another cookie is from an earlier entry to the kernel. Its frames were
	 * lost.
	 */
	while (thread->samples.head) {
		struct deferred_sample *waiting = thread->samples.head->data;

		if (waiting->cookie == thread->last.cookie && !join(waiting, &thread->last))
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

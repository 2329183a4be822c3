// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/conveyor.h"

#include <stdatomic.h>

/* Large enough to spread the cost of a wake-up, and small enough to stay in the CPU's cache. */
#define BATCH_SIZE (512 << 10)
#define MAX_BACKLOG (256 << 20)
#define MAX_SPARE_BATCHES 4

struct conveyor {
	struct rings *rings;
	const struct events *events;
	struct pipeline *pipeline;
	GThread *thread;
	GAsyncQueue *full, *spare;
	/* The bytes in @full. */
	atomic_size_t backlog;
	atomic_bool failed;
	/* The thread's. */
	GError *failure;

	struct batch *filling;
	u64 sent_at;
	bool out_of_memory;
};

static void *run_pipeline(void *context)
{
	struct conveyor *conveyor = context;

	for (bool last = false; !last;) {
		struct batch *batch = g_async_queue_pop(conveyor->full);

		if (!conveyor->failure &&
		    !pipeline__add_batch(conveyor->pipeline, batch, &conveyor->failure))
			conveyor->failed = true;
		last = batch->is_last;
		conveyor->backlog -= batch__size(batch);
		batch__clear(batch);
		if (g_async_queue_length(conveyor->spare) < MAX_SPARE_BATCHES)
			g_async_queue_push(conveyor->spare, batch);
		else
			batch__free(batch);
	}
	return NULL;
}

struct conveyor *conveyor__new(struct rings *rings, const struct events *events,
			       struct pipeline *pipeline)
{
	struct conveyor *conveyor = g_new0(struct conveyor, 1);

	conveyor->rings = rings;
	conveyor->events = events;
	conveyor->pipeline = pipeline;
	conveyor->full = g_async_queue_new();
	conveyor->spare = g_async_queue_new_full((GDestroyNotify)batch__free);
	conveyor->filling = g_new0(struct batch, 1);
	conveyor->thread = g_thread_new("perf-sf-store", run_pipeline, conveyor);
	return conveyor;
}

bool conveyor__is_full(const struct conveyor *conveyor)
{
	return conveyor->backlog > MAX_BACKLOG;
}

static void fill(struct conveyor *conveyor)
{
	conveyor->out_of_memory |= !batch__drain(conveyor->filling, conveyor->rings,
						 conveyor->events->plan, conveyor->events->opened);
}

/* After another pass over the rings, nothing up to @limit can still be in one of them. */
static void send_batch(struct conveyor *conveyor, u64 limit)
{
	struct batch *batch = conveyor->filling;
	struct batch *next = g_async_queue_try_pop(conveyor->spare) ?: g_new0(struct batch, 1);

	batch->closed_at = clock__now(conveyor->events->plan->options->clock);
	fill(conveyor);
	conveyor->out_of_memory |= !batch__split(batch, limit, next);
	conveyor->filling = next;
	conveyor->backlog += batch__size(batch);
	g_async_queue_push(conveyor->full, batch);
}

bool conveyor__drain(struct conveyor *conveyor, bool rotate)
{
	struct batch *batch = conveyor->filling;
	u64 now = clock__now(CLOCK_MONOTONIC);

	batch->rotate |= rotate;
	if (conveyor__is_full(conveyor))
		return !conveyor->failed;
	fill(conveyor);
	/* A new mapping cannot wait: its file may be deleted, or its container may end. */
	if (batch->rotate || batch->has_mapping || batch__size(batch) >= BATCH_SIZE ||
	    now - conveyor->sent_at >= CONVEYOR_TICK) {
		conveyor->sent_at = now;
		send_batch(conveyor, batch->latest);
	}
	return !conveyor->failed && !conveyor->out_of_memory;
}

bool conveyor__finish(struct conveyor *conveyor, GError **err)
{
	g_autofree struct conveyor *finished = conveyor;

	conveyor->filling->is_last = true;
	send_batch(conveyor, UINT64_MAX);
	g_thread_join(conveyor->thread);
	batch__free(conveyor->filling);
	g_async_queue_unref(conveyor->full);
	g_async_queue_unref(conveyor->spare);
	if (finished->failure) {
		g_propagate_error(err, finished->failure);
		return false;
	}
	return !finished->out_of_memory || fail_memory(err);
}

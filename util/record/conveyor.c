// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/conveyor.h"

#include <stdatomic.h>

/* Large enough to spread the cost of a wake-up, and small enough to stay in the CPU's cache. */
#define HAUL_SIZE (512 << 10)
#define MAX_BACKLOG (256 << 20)
#define MAX_SPARE_HAULS 4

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

	struct haul *filling;
	u64 sent_at;
	bool out_of_memory;
};

static void *run_pipeline(void *context)
{
	struct conveyor *conveyor = context;

	for (bool last = false; !last;) {
		struct haul *haul = g_async_queue_pop(conveyor->full);

		if (!conveyor->failure &&
		    !pipeline__add_haul(conveyor->pipeline, haul, &conveyor->failure))
			conveyor->failed = true;
		last = haul->is_last;
		conveyor->backlog -= haul__size(haul);
		haul__clear(haul);
		if (g_async_queue_length(conveyor->spare) < MAX_SPARE_HAULS)
			g_async_queue_push(conveyor->spare, haul);
		else
			haul__free(haul);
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
	conveyor->spare = g_async_queue_new_full((GDestroyNotify)haul__free);
	conveyor->filling = g_new0(struct haul, 1);
	conveyor->thread = g_thread_new("perf-sf-store", run_pipeline, conveyor);
	return conveyor;
}

bool conveyor__is_full(const struct conveyor *conveyor)
{
	return conveyor->backlog > MAX_BACKLOG;
}

static void fill(struct conveyor *conveyor)
{
	conveyor->out_of_memory |= !haul__drain(conveyor->filling, conveyor->rings,
						conveyor->events->plan, conveyor->events->opened);
}

/* After another pass over the rings, nothing up to @limit can still be in one of them. */
static void send_haul(struct conveyor *conveyor, u64 limit)
{
	struct haul *haul = conveyor->filling;
	struct haul *next = g_async_queue_try_pop(conveyor->spare) ?: g_new0(struct haul, 1);

	haul->closed_at = clock__now(conveyor->events->plan->options->clock);
	fill(conveyor);
	conveyor->out_of_memory |= !haul__split(haul, limit, next);
	conveyor->filling = next;
	conveyor->backlog += haul__size(haul);
	g_async_queue_push(conveyor->full, haul);
}

void conveyor__rotate(struct conveyor *conveyor)
{
	conveyor->filling->rotate = true;
}

void conveyor__sampling_began(struct conveyor *conveyor)
{
	conveyor->filling->sampling_began = true;
}

bool conveyor__drain(struct conveyor *conveyor)
{
	struct haul *haul = conveyor->filling;
	u64 now = clock__now(CLOCK_MONOTONIC);

	if (conveyor__is_full(conveyor))
		return !conveyor->failed;
	fill(conveyor);
	/* A new mapping cannot wait: its file may be deleted, or its container may end. */
	if (haul->rotate || haul->sampling_began || haul->has_mapping ||
	    haul__size(haul) >= HAUL_SIZE || now - conveyor->sent_at >= CONVEYOR_TICK) {
		conveyor->sent_at = now;
		send_haul(conveyor, haul->latest);
	}
	return !conveyor->failed && !conveyor->out_of_memory;
}

bool conveyor__finish(struct conveyor *conveyor, GError **err)
{
	g_autofree struct conveyor *finished = conveyor;

	conveyor->filling->is_last = true;
	send_haul(conveyor, UINT64_MAX);
	g_thread_join(conveyor->thread);
	haul__free(conveyor->filling);
	g_async_queue_unref(conveyor->full);
	g_async_queue_unref(conveyor->spare);
	if (finished->failure) {
		g_propagate_error(err, finished->failure);
		return false;
	}
	return !finished->out_of_memory || fail_memory(err);
}

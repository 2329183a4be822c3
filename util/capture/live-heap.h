/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Knows the sampled blocks and the mappings that are live in each process. So a file gets exactly
 * one release for each of them, with its size, and the next file of a rotation can begin with them
 * all.
 */
#ifndef PERFSF_CAPTURE_LIVE_HEAP_H
#define PERFSF_CAPTURE_LIVE_HEAP_H

#include "util/capture/events.h"
#include "util/capture/kept-stack.h"
#include "util/process/pid-map.h"
#include "util/process/machine.h"

struct due_block {
	/* The sample is a copy of this one, or else of the record that was followed last. */
	struct kept_stack *stack;
	enum heap_event kind;
	s32 pid;
	u64 address, size, time;
};

/* Start with zeros, @events and @machine. */
struct live_heap {
	const struct events *events;
	struct machine *machine;

	/* Private. */
	struct pid_map processes;
	const struct resolved *cause;
	VEC(struct due_block) due;
	u32 given;
	bool out_of_memory;
};

void live_heap__release(struct live_heap *heap);
/*
 * Takes every record in time order, which must stay valid while samples are due. Those take the
 * place of a sample of the heap. False when memory runs out.
 */
bool live_heap__follow(struct live_heap *heap, const struct resolved *resolved);
/* Makes a sample due at @time for all that is live. Call it only at a tick. */
bool live_heap__restate(struct live_heap *heap, u64 time);
/* Call this until it returns false. What *@next points to is valid until the next call. */
bool live_heap__next(struct live_heap *heap, struct resolved *next);

#endif

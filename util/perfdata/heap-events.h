/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The events of record --heap: see Documentation/file-format.md. A sample's address and weight are
 * the block's start and size, and its period is the number of bytes that the block stands for.
 */
#ifndef PERFSF_PERFDATA_HEAP_EVENTS_H
#define PERFSF_PERFDATA_HEAP_EVENTS_H

#include "util/perfdata/record.h"

enum heap_event {
	/* These have stacks. A live block was allocated during an earlier file of a rotation. */
	HEAP_EVENT_ALLOC,
	HEAP_EVENT_REALLOC,
	HEAP_EVENT_LIVE,
	MMAP_EVENT_ALLOC,
	MMAP_EVENT_LIVE,
	/* This is a part of the mapping that was freed just before, and is still there. */
	MMAP_EVENT_REST,
	/* These release a block. The two that end it say that its process has gone. */
	MMAP_EVENT_FREE,
	MMAP_EVENT_END,
	HEAP_EVENT_FREE,
	HEAP_EVENT_RESIZED,
	HEAP_EVENT_END,
	NOT_A_HEAP_EVENT
};

const char *heap_event__name(enum heap_event kind);
/* The attr that marks an event of this kind. Its period is the mean number of bytes a sample. */
struct perf_event_attr heap_event__attr(enum heap_event kind, u64 interval);
enum heap_event event__find_heap_event(const struct event *event);

static inline enum heap_event event__heap_event(const struct event *event)
{
	if (event->attr.type != PERF_TYPE_SOFTWARE ||
	    event->attr.config != PERF_COUNT_SW_BPF_OUTPUT)
		return NOT_A_HEAP_EVENT;
	return event__find_heap_event(event);
}

static inline bool heap_event__has_stack(enum heap_event kind)
{
	return kind <= MMAP_EVENT_LIVE;
}

static inline bool heap_event__is_of_mapping(enum heap_event kind)
{
	return kind >= MMAP_EVENT_ALLOC && kind <= MMAP_EVENT_END;
}

static inline bool heap_event__is_carried(enum heap_event kind)
{
	return kind == HEAP_EVENT_LIVE || kind == MMAP_EVENT_LIVE;
}

#endif

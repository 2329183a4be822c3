// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/heap-events.h"

#include <string.h>

static const char *const names[NOT_A_HEAP_EVENT] = {
	"heap-alloc", "heap-realloc", "heap-live", "mmap-alloc",   "mmap-live", "mmap-rest",
	"mmap-free",  "mmap-end",     "heap-free", "heap-resized", "heap-end",
};

const char *heap_event__name(enum heap_event kind)
{
	return names[kind];
}

/* The kind is repeated as a number, because readers ask for it at each sample. */
struct perf_event_attr heap_event__attr(enum heap_event kind, u64 interval)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.config1 = kind,
		.sample_period = heap_event__is_of_mapping(kind) ? 1 : interval,
		.sample_type =
			PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT,
	};
}

enum heap_event event__find_heap_event(const struct event *event)
{
	u64 kind = event->attr.config1;

	return kind < NOT_A_HEAP_EVENT && !strcmp(event->name, names[kind]) ? kind :
									      NOT_A_HEAP_EVENT;
}

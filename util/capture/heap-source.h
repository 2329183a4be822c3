/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the records of --heap come from: preloaded hooks, or uprobes where those cannot be. */
#ifndef PERFSF_CAPTURE_HEAP_SOURCE_H
#define PERFSF_CAPTURE_HEAP_SOURCE_H

#include "util/capture/drain.h"
#include "util/heap/preload.h"

/* A record of this type has an action in its misc. Its reports have not been checked. */
#define RECORD_HEAP (RECORD_TRACKING_LOSS + 2)

struct drained_heap_record {
	struct perf_event_header header;
	/* This is record.time, unless the record came too late to take its place there. */
	u64 time;
	struct heap_record record;
	/* These are there only for an action with a stack. */
	u64 registers[NR_HEAP_REGISTERS];
};

struct heap_source {
	const struct capture_options *options;
	/* One of these is NULL. */
	struct heap_preload *preload;
	struct heap_probes *probes;

	/* Private. */
	char *static_program;
	u64 dropped;
};

struct heap_source *heap_source__new(const struct capture_options *options, GError **err);
void heap_source__free(struct heap_source *source);
DEFINE_AUTO(heap_source)

/* Call this once the events are open. */
bool heap_source__attach(struct heap_source *source, const struct events *events, pid_t workload,
			 GError **err);
void heap_source__set_sampling(struct heap_source *source, bool is_sampling);
void heap_source__drain(struct heap_source *source, struct ring_drain *drain);

/* Any thread may call the rest. */
/* Warns if @image, which may be NULL, has a runtime whose heap cannot be seen. */
void heap_source__check_code(const struct heap_source *source, const struct image *image);
u64 heap_source__lost(const struct heap_source *source);
/* Makes the next walk that meets this code report it again. */
void heap_source__forget_code(const struct heap_source *source, u64 code);
/* The number of bytes that a sampled block of @size stands for. */
u64 heap_source__estimate(const struct heap_source *source, u64 size);

#endif

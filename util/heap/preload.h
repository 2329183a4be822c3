/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorder's side of the preloaded hooks: their library, and the area that they write to. */
#ifndef PERFSF_HEAP_PRELOAD_H
#define PERFSF_HEAP_PRELOAD_H

#include <time.h>

#include "util/base/error.h"
#include "util/heap/shared.h"

/* @record is a copy. @rest is what follows it, and may change at any time. */
typedef void heap_record_sink(void *context, const struct heap_record *record, struct bytes rest);

struct heap_preload {
	struct heap_area *area;
	/* A command with this environment gets the hooks. */
	char **environment;

	/* Private. */
	int fd;
	u64 tails[HEAP_CHANNELS];
	u64 damaged;
};

struct heap_preload *heap_preload__new(u64 interval, clockid_t clock, GError **err);
/* The hooks do nothing from then on. */
void heap_preload__free(struct heap_preload *preload);
DEFINE_AUTO(heap_preload)

/* Tells the hooks that the recorder is alive @now. */
void heap_preload__beat(struct heap_preload *preload, u64 now);
/* Takes the records that have been written. This counts as a beat. */
void heap_preload__drain(struct heap_preload *preload, u64 now, heap_record_sink *sink,
			 void *context);
/* Any thread may call these two. @began is the time of the process's HEAP_BEGINS. */
void heap_preload__describe(struct heap_preload *preload, pid_t pid, u64 began,
			    const struct interpreter_layout *layout);
u64 heap_preload__lost(const struct heap_preload *preload);

#endif

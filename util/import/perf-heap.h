/* SPDX-License-Identifier: GPL-2.0-only */
/* Replays the samples of record --heap, for a profile's metrics or for memprof's tables. */
#ifndef PERFSF_IMPORT_PERF_HEAP_H
#define PERFSF_IMPORT_PERF_HEAP_H

#include "util/import/heap-replay.h"
#include "util/import/import.h"
#include "util/perfdata/heap-events.h"
#include "util/sample/namer.h"

/* Returns the event of a recording's allocations, or NULL. */
const struct event *recording__allocations(const struct recording *recording);
struct replayed_event heap_sample__event(const struct sample *sample, u32 location);
/* A span of time shows what was allocated in it, which a carried block was not. */
bool heap_sample__is_left_out(const struct sample *sample, const struct read_options *options);

struct heap_reader;

/* Adds the metrics to @profile. Returns NULL if @recording has no such samples. */
struct heap_reader *heap_reader__new(struct profile *profile, const struct recording *recording,
				     struct sample_namer *namer,
				     const struct import_options *options);
void heap_reader__free(struct heap_reader *reader);
/* @context is needed only for a sample with a stack. */
bool heap_reader__add(struct heap_reader *reader, const struct resolved *resolved, u32 context,
		      GError **err);
/* Charges the profile's metrics. */
bool heap_reader__finish(struct heap_reader *reader, GError **err);

struct memprof *memprof__load_recording(struct source *source, const struct read_options *options,
					GError **err);

#endif

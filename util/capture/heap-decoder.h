/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes samples of the records of --heap, and notices the programs that have no hooks. */
#ifndef PERFSF_CAPTURE_HEAP_DECODER_H
#define PERFSF_CAPTURE_HEAP_DECODER_H

#include "util/capture/heap-source.h"
#include "util/capture/interpreters.h"
#include "util/capture/stats.h"

/* Start with zeros and the public fields. */
struct heap_decoder {
	const struct events *events;
	struct capture_stats *stats;
	struct machine *machine;
	struct interpreters *interpreters;

	/* Private. By pid. */
	struct pid_map programs;
};

void heap_decoder__release(struct heap_decoder *decoder);
/* Returns false if @drained gives no sample. @record points into it and into @arena. */
bool heap_decoder__decode(struct heap_decoder *decoder, struct drained_record *drained,
			  struct arena *arena, struct record *record);
/* Takes each of the kernel's records. */
void heap_decoder__follow(struct heap_decoder *decoder, const struct record *record);
void heap_decoder__tick(struct heap_decoder *decoder, u64 time);
/* Looks at the code that @process has just mapped. */
void heap_decoder__notice(const struct heap_decoder *decoder, const struct process *process);
/* Tells the hooks of @pid about the interpreter that it has now, if any. */
void heap_decoder__describe(struct heap_decoder *decoder, pid_t pid);

#endif

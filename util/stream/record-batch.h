/* SPDX-License-Identifier: GPL-2.0-only */
/* Records that are unwound together, by one thread. */
#ifndef PERFSF_STREAM_RECORD_BATCH_H
#define PERFSF_STREAM_RECORD_BATCH_H

#include "util/stream/resolver.h"
#include "util/unwind/unwind.h"

#define BATCH_SIZE 128

struct record_batch {
	struct resolved records[BATCH_SIZE];
	u32 nr;
	/* The samples that record_batch__unwind() has work to do on. */
	u32 nr_unfinished;
	/* These records hold the references to names and address spaces for all the others. */
	u8 holders[BATCH_SIZE];
	u32 nr_holders;
	/* The architecture and byte order of the stack copies. */
	const struct arch *arch;
	bool swapped;
	/* The sampled processes may still be running. */
	bool live;
	/* Each new chain is followed by its woven frames. */
	VEC(u64) chains;
	VEC(struct unwound_frame) frames;
	/*
	 * Cut each unwound sample's record to its header, so that its pages are not needed again.
	 */
	bool cut_records;
	union {
		struct perf_event_header header;
		u64 alignment;
	} headers[BATCH_SIZE];
};

struct record_batch *record_batch__new(void);
void record_batch__free(struct record_batch *batch);

/* Appends records[nr], which the caller has filled. Its name and address spaces stay alive. */
void record_batch__append(struct record_batch *batch);
/*
 * True for a stack copy, and for a live sample that BPF has unwound and that needs a second look.
 */
bool record_batch__is_unfinished(const struct record *record, bool live);
/* Gives each such sample its final call chain. */
void record_batch__unwind(struct record_batch *batch, struct unwinder *unwinder);
void record_batch__clear(struct record_batch *batch);

#endif

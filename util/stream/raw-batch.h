/* SPDX-License-Identifier: GPL-2.0-only */
/* Live records that have been copied out of the rings, and are not parsed yet. */
#ifndef PERFSF_STREAM_RAW_BATCH_H
#define PERFSF_STREAM_RAW_BATCH_H

#include "util/base/vec.h"

/* Zeroed is empty. */
struct raw_batch {
	/* The records, in the order in which they were copied. */
	VEC(u64) words;
	/* The index in @words of each record, in time order. */
	VEC(u32) starts;
	/* No batch follows this one. */
	bool is_last;
	/* Links the batch into a list of the batch queue. */
	struct raw_batch *next;
};

static inline size_t raw_batch__size(const struct raw_batch *batch)
{
	return batch->words.nr * sizeof(u64);
}

static inline void raw_batch__free(struct raw_batch *batch)
{
	vec__release(&batch->words);
	vec__release(&batch->starts);
	g_free(batch);
}

#endif

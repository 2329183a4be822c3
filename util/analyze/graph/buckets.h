/* SPDX-License-Identifier: GPL-2.0-only */
/* Groups items by a small number, in linear time. A struct of all zeros may be released. */
#ifndef PERFSF_ANALYZE_GRAPH_BUCKETS_H
#define PERFSF_ANALYZE_GRAPH_BUCKETS_H

#include "util/base/intern.h"

struct id_range {
	u32 *at;
	u32 nr;
};

struct buckets {
	u32 *starts;
	u32 *items;
};

/*
 * Puts each item from 0 to @nr_items in the bucket that @bucket_of gives, or in none for NO_ID. A
 * bucket's items are in ascending order. Returns false when memory runs out.
 */
bool buckets__fill(struct buckets *buckets, u32 nr_buckets, const u32 *bucket_of, u32 nr_items);
void buckets__release(struct buckets *buckets);

static inline struct id_range buckets__get(const struct buckets *buckets, u32 bucket)
{
	u32 start = buckets->starts[bucket];

	return (struct id_range){ buckets->items + start, buckets->starts[bucket + 1] - start };
}

#endif

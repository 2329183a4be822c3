/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A set of numbers that finds the nearest one at or below a value. Additions and searches may
 * alternate freely, and unlike with GTree, growth may fail. A zeroed set is empty.
 */
#ifndef PERFSF_BASE_SORTED_SET_H
#define PERFSF_BASE_SORTED_SET_H

#include "util/base/vec.h"

struct sorted_set {
	/* Sorted runs come first, and then the numbers added since the last search. */
	VEC(u64) numbers;
	/* Run N lies from bounds[N] to bounds[N + 1]. Each is over twice as long as the next. */
	u32 bounds[33];
	u32 nr_runs;
};

/* Returns false when memory runs out. */
static inline bool sorted_set__add(struct sorted_set *set, u64 number)
{
	return vec__push(&set->numbers, number);
}

/* Finds the greatest number that is at most @limit. Returns false if there is none. */
bool sorted_set__floor(struct sorted_set *set, u64 limit, u64 *number);
void sorted_set__release(struct sorted_set *set);

#endif

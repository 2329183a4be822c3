/* SPDX-License-Identifier: GPL-2.0-only */
/* Address ranges that may overlap: add them all, seal the index, then search. Zeroed is empty. */
#ifndef PERFSF_SYMBOL_RANGES_H
#define PERFSF_SYMBOL_RANGES_H

#include "util/base/vec.h"

struct range {
	u64 start;
	u64 end;
	/* The highest end in its subtree: the sorted array is read as a balanced tree. */
	u64 reach;
	u32 item;
	/* An earlier range ends after this one does. */
	bool is_nested;
};

typedef VEC(struct range) range_index;

static inline bool range_index__add(range_index *index, u64 start, u64 end, u32 item)
{
	return vec__push(index, (struct range){ .start = start, .end = end, .item = item });
}

/* By start, keeping the order of equal ones. Empties the index when memory runs out. */
void range_index__sort(range_index *index);
/* For a sorted index. */
void range_index__seal(range_index *index);

/* Visits the ranges that hold @address, last first, until @visit returns true for one. */
const struct range *range_index__search(const range_index *index, u64 address,
					bool (*visit)(const struct range *range, void *context),
					void *context);
/* Returns the range that holds @address and starts last, or NULL. */
const struct range *range_index__innermost(const range_index *index, u64 address);

/*
 * A search of a large index misses the cache at most of its steps. A directory divides the
 * addresses into equal blocks, and says which few ranges start in each. Zeroed is none.
 */
struct range_directory {
	/* For each block and one more, the last range that starts at or before the block's start.
	 */
	u32 *firsts;
	u32 nr_blocks;
	u8 shift;
};

/* @index must be sealed. A small one gets no directory. Release it with free(@firsts). */
void range_directory__build(struct range_directory *directory, const range_index *index);
/* Gives the same result as range_index__innermost(). */
const struct range *range_directory__innermost(const struct range_directory *directory,
					       const range_index *index, u64 address);

#endif

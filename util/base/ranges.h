/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An index of address ranges, which may overlap. Add all ranges, sort and seal the index, and then
 * search it. A zeroed index is empty.
 */
#ifndef PERFSF_BASE_RANGES_H
#define PERFSF_BASE_RANGES_H

#include "util/base/vec.h"

struct indexed_range {
	u64 start;
	u64 end;
	/* The sorted array is read as a balanced tree. This is the highest end in the subtree. */
	u64 max_end;
	u32 item;
	/* An earlier range ends after this one does. */
	bool is_nested;
};

typedef VEC(struct indexed_range) range_index;

static inline bool range_index__add(range_index *index, u64 start, u64 end, u32 item)
{
	return vec__push(index, (struct indexed_range){ .start = start, .end = end, .item = item });
}

/* Sorts by start, keeping equal starts in order. Without memory, empties it and fails. */
bool range_index__sort(range_index *index);
/* Prepares a sorted index for searching. */
void range_index__seal(range_index *index);

/* Visits the ranges that hold @address, last first, until @visit returns true for one. */
const struct indexed_range *
range_index__search(const range_index *index, u64 address,
		    bool (*visit)(const struct indexed_range *range, void *context), void *context);
/* Returns the range that holds @address and starts last, or NULL. */
const struct indexed_range *range_index__innermost(const range_index *index, u64 address);

/*
 * A search of a large index misses the cache at most of its steps. A directory divides the
 * addresses into equal blocks, and says which few ranges start in each. A zeroed directory is
 * valid, and makes the search look at the whole index.
 */
struct range_directory {
	/*
	 * For each block, this is the last range that starts at or before the block. One more entry
	 * ends the last block.
	 */
	u32 *firsts;
	u32 nr_blocks;
	u8 shift;
};

/* @index must be sealed. A small one gets no directory. Release it with free(@firsts). */
void range_directory__build(struct range_directory *directory, const range_index *index);
/* Gives the same result as range_index__innermost(). */
const struct indexed_range *range_directory__innermost(const struct range_directory *directory,
						       const range_index *index, u64 address);

#endif

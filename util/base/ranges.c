// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/ranges.h"

#include "util/base/radix-sort.h"

#define DIRECTORY_THRESHOLD 256
#define RANGES_PER_BLOCK 2

G_STATIC_ASSERT(offsetof(struct indexed_range, start) == 0);

bool range_index__sort(range_index *index)
{
	if (radix_sort(index->at, index->nr, sizeof(*index->at)))
		return true;
	vec__release(index);
	return false;
}

static u64 compute_max_end(struct indexed_range *ranges, u32 count)
{
	u32 middle = count / 2;
	u64 left, right;

	if (!count)
		return 0;
	left = compute_max_end(ranges, middle);
	right = compute_max_end(ranges + middle + 1, count - middle - 1);
	ranges[middle].max_end = MAX(ranges[middle].end, MAX(left, right));
	return ranges[middle].max_end;
}

void range_index__seal(range_index *index)
{
	u64 end = 0;

	vec__for_each(range, index) {
		range->is_nested = end > range->end;
		end = MAX(end, range->end);
	}
	compute_max_end(index->at, index->nr);
}

static const struct indexed_range *
search(const struct indexed_range *ranges, u32 count, u64 address,
       bool (*visit)(const struct indexed_range *range, void *context), void *context)
{
	for (; count && ranges[count / 2].max_end > address; count /= 2) {
		const struct indexed_range *root = &ranges[count / 2], *found;

		if (root->start > address)
			continue;
		found = search(root + 1, count - count / 2 - 1, address, visit, context);
		if (found)
			return found;
		if (root->end > address && (!visit || visit(root, context)))
			return root;
	}
	return NULL;
}

const struct indexed_range *
range_index__search(const range_index *index, u64 address,
		    bool (*visit)(const struct indexed_range *range, void *context), void *context)
{
	return search(index->at, index->nr, address, visit, context);
}

/*
 * The last range that starts at or before @address is among the @count from @first on. Few ranges
 * are nested, so that range usually decides.
 */
static const struct indexed_range *innermost(const range_index *index, u32 first, u32 count,
					     u64 address)
{
	const struct indexed_range *last;

	if (!count || index->at[first].start > address)
		return NULL;
	for (last = &index->at[first]; count > 1; count -= count / 2)
		last += last[count / 2].start <= address ? count / 2 : 0;
	if (last->end > address)
		return last;
	return last->is_nested ? search(index->at, index->nr, address, NULL, NULL) : NULL;
}

const struct indexed_range *range_index__innermost(const range_index *index, u64 address)
{
	return innermost(index, 0, index->nr, address);
}

void range_directory__build(struct range_directory *directory, const range_index *index)
{
	u32 last = 0;
	u64 span;

	if (index->nr < DIRECTORY_THRESHOLD)
		return;
	span = index->at[index->nr - 1].start - index->at[0].start;
	while (span >> directory->shift > index->nr / RANGES_PER_BLOCK)
		directory->shift++;
	directory->firsts = calloc((span >> directory->shift) + 1, sizeof(u32));
	if (!directory->firsts)
		return;
	directory->nr_blocks = span >> directory->shift;
	for (u64 block = 0; block <= directory->nr_blocks; block++) {
		u64 start = index->at[0].start + (block << directory->shift);

		while (last + 1 < index->nr && index->at[last + 1].start <= start)
			last++;
		directory->firsts[block] = last;
	}
}

const struct indexed_range *range_directory__innermost(const struct range_directory *directory,
						       const range_index *index, u64 address)
{
	u64 block = directory->firsts ? (address - index->at[0].start) >> directory->shift : 0;
	const u32 *firsts;

	if (!directory->firsts || block >= directory->nr_blocks)
		return range_index__innermost(index, address);
	firsts = &directory->firsts[block];
	return innermost(index, firsts[0], firsts[1] - firsts[0] + 1, address);
}

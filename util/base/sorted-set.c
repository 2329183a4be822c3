// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/sorted-set.h"

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

/* Makes a run of the new numbers, together with any earlier runs that are not much longer. */
static void sort_new_numbers(struct sorted_set *set)
{
	u32 *bounds = set->bounds, end = set->numbers.nr, run = set->nr_runs;

	while (run && bounds[run] - bounds[run - 1] <= 2 * (end - bounds[run]))
		run--;
	qsort(set->numbers.at + bounds[run], end - bounds[run], sizeof(u64), compare_numbers);
	set->nr_runs = run + 1;
	bounds[set->nr_runs] = end;
}

/* Returns the index of the first number in the range that is above @limit, or else @end. */
static u32 first_above(const u64 *numbers, u32 start, u32 end, u64 limit)
{
	while (start < end) {
		u32 middle = start + (end - start) / 2;

		if (numbers[middle] <= limit)
			start = middle + 1;
		else
			end = middle;
	}
	return start;
}

bool sorted_set__floor(struct sorted_set *set, u64 limit, u64 *number)
{
	bool found = false;

	if (set->bounds[set->nr_runs] < set->numbers.nr)
		sort_new_numbers(set);
	for (const u32 *run = set->bounds; run < set->bounds + set->nr_runs; run++) {
		u32 above = first_above(set->numbers.at, run[0], run[1], limit);

		if (above > run[0] && (!found || set->numbers.at[above - 1] > *number)) {
			*number = set->numbers.at[above - 1];
			found = true;
		}
	}
	return found;
}

void sorted_set__release(struct sorted_set *set)
{
	vec__release(&set->numbers);
	*set = (struct sorted_set){};
}

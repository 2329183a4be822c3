// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/perfdata/order.h"

#define NR_RINGS 5
#define NR_ITEMS 5000

static u32 pop_all(struct order *order, const u64 **popped)
{
	u32 nr = 0;

	while ((popped[nr] = order__pop(order)))
		nr++;
	return nr;
}

Test(order, gives_items_by_time_and_then_by_arrival)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	static const u64 *popped[NR_ITEMS + 1];
	static u64 times[NR_ITEMS];
	u32 nr_pushed = 0, nr_popped = 0;
	struct order order = {};

	for (u64 round = 1; nr_pushed < NR_ITEMS; round++) {
		for (u32 ring = 0; ring < NR_RINGS; ring++)
			for (u64 time = 100 * round + g_rand_int_range(random, 0, 120);
			     time < 100 * round + 150 && nr_pushed < NR_ITEMS;
			     time += g_rand_int_range(random, 0, 20)) {
				times[nr_pushed] = time;
				cr_assert(order__push(&order, time, &times[nr_pushed++]));
			}
		order__end_round(&order);
		nr_popped += pop_all(&order, popped + nr_popped);
	}
	cr_assert_gt(nr_popped, NR_ITEMS / 2);
	order__finish(&order);
	cr_assert_eq(nr_popped + pop_all(&order, popped + nr_popped), NR_ITEMS);
	for (u32 i = 1; i < NR_ITEMS; i++)
		cr_assert(*popped[i - 1] < *popped[i] ||
			  (*popped[i - 1] == *popped[i] && popped[i - 1] < popped[i]));
	order__release(&order);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/capture/tid-map.h"

#define NR_TIDS 64

static void clear_flag(void *value)
{
	cr_assert(*(bool *)value);
	*(bool *)value = false;
}

/* Threads come and go in a random order, and an array of flags says which should be there. */
Test(tid_map, agrees_with_an_array)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	bool present[NR_TIDS] = {};
	struct tid_map map = {};

	for (int step = 0; step < 5000; step++) {
		s32 tid = g_rand_int_range(random, 0, NR_TIDS);
		void *expected = present[tid] ? &present[tid] : NULL;
		void **slot = tid_map__find(&map, tid);

		cr_assert_eq(slot ? *slot : NULL, expected);
		present[tid] = g_rand_boolean(random);
		if (!present[tid]) {
			cr_assert_eq(tid_map__remove(&map, tid), expected);
			continue;
		}
		slot = tid_map__add(&map, tid);
		cr_assert_eq(*slot, expected);
		*slot = &present[tid];
	}
	tid_map__release(&map, clear_flag);
	cr_assert_null(memchr(present, true, sizeof(present)));
}

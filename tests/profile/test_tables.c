// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/profile/profile.h"

Test(column, holds_what_an_array_holds_as_its_pages_widen)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	u64 expected[8 * COLUMN_PAGE_SIZE] = {};
	column values = {};

	for (u32 bits = 0; bits < 64; bits++) {
		for (u32 i = 0; i < 20; i++) {
			u32 id = g_rand_int(random) % (ARRAY_SIZE(expected) * (bits + 1) / 64);

			expected[id] += (1ULL << bits) - i % 2;
			cr_assert(column__add(&values, id, (1ULL << bits) - i % 2));
		}
		for (u32 id = 0; id < ARRAY_SIZE(expected); id++)
			if (column__get(&values, id) != expected[id])
				cr_assert_fail("id %u after %u bits", id, bits);
	}
	column__release(&values);
}

/* The bits of @number choose a function, a line, a caller and a context. */
static struct row row_of(struct profile *profile, u32 number)
{
	struct function function = { .start = number % 4 };
	struct frame frame = { .function = profile__add_function(profile, &function),
			       .line = number / 16 };
	u32 caller = number & 4 ? profile__truncated_root(profile) : EMPTY_STACK;

	return (struct row){
		profile__add_stack(profile, caller, profile__add_frame(profile, &frame)),
		profile__add_context(profile, &(struct context){ .tid = number & 8 })
	};
}

Test(profile, has_each_row_once_whether_it_comes_alone_or_in_a_group)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	AUTO(profile) *profile = profile__new();
	u32 known[2000] = {}, nr_known = profile->rows.nr;

	for (u32 round = 0; round < 500; round++) {
		u32 numbers[8], ids[ARRAY_SIZE(numbers)];
		struct row rows[ARRAY_SIZE(numbers)];

		for (u32 i = 0; i < ARRAY_SIZE(rows); i++) {
			numbers[i] = g_rand_int(random) % ARRAY_SIZE(known);
			rows[i] = row_of(profile, numbers[i]);
		}
		profile__add_rows(profile, rows, ids, ARRAY_SIZE(rows));
		for (u32 i = 0; i < ARRAY_SIZE(rows); i++) {
			known[numbers[i]] = known[numbers[i]] ?: nr_known++;
			cr_assert_eq(ids[i], known[numbers[i]]);
			cr_assert_eq(profile__add_row(profile, rows[i].stack, rows[i].context),
				     ids[i]);
		}
	}
}

// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/sample/selection.h"

Test(selection, commas_within_a_name_do_not_split_it)
{
	struct selection selection = {};

	cr_assert(selection__add(&selection, SELECT_SYMBOLS, "map<int, long>::find,operator<,main",
				 NULL));
	cr_assert(selection__has_name(&selection, SELECT_SYMBOLS, "map<int, long>::find"));
	cr_assert(selection__has_name(&selection, SELECT_SYMBOLS, "operator<"));
	cr_assert(selection__has_name(&selection, SELECT_SYMBOLS, "main"));
	cr_assert_not(selection__has_name(&selection, SELECT_SYMBOLS, "map<int"));
	selection__release(&selection);
}

Test(selection, times_are_exact_to_the_nanosecond)
{
	struct selection selection = {};

	cr_assert(selection__add(&selection, SELECT_TIMES, ",1.5 1234567.000000002,", NULL));
	cr_assert(selection__in_time(&selection, 1500000000, 0, 0));
	cr_assert_not(selection__in_time(&selection, 1500000001, 0, 0));
	cr_assert_not(selection__in_time(&selection, 1234567000000001, 0, 0));
	cr_assert(selection__in_time(&selection, 1234567000000002, 0, 0));
	cr_assert_not(selection__add(&selection, SELECT_TIMES, "3,2", NULL));
	cr_assert_not(selection__add(&selection, SELECT_TIMES, "10%", NULL));
	selection__release(&selection);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/chain/walk.h"

Test(walk_status, any_word_gives_a_known_reason)
{
	for (u64 stop = 0; stop <= UINT8_MAX; stop++) {
		struct walk_status status = walk_status__decode(~(u64)UINT8_MAX | stop, 3);

		cr_assert_eq(status.stop, stop < NR_WALK_STOPS ? stop : WALK_BAD_FRAME);
		cr_assert_eq(status.steps[WALK_RUNTIME], 0);
	}
}

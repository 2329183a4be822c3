// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/base/clock.h"

#define TICKS 41
#define INTERRUPT_DELAY (NSEC_PER_MSEC / 10)

/* Returns the last time of day at which the coarse clock was seen to show @shown. */
static u64 await_change(u64 shown)
{
	for (u64 last = shown;;) {
		u64 now = clock__now(CLOCK_REALTIME);

		if (clock__now(CLOCK_REALTIME_COARSE) != shown)
			return last;
		last = now;
	}
}

/* A virtual machine's host may delay any one tick, so the majority counts. */
Test(clock, the_coarse_clock_moves_on_by_the_predicted_time)
{
	struct timespec tick;
	int late = 0;

	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	for (int i = 0; i < TICKS; i++) {
		u64 shown = clock__now(CLOCK_REALTIME_COARSE), until = clock__coarse_until(shown);

		cr_assert_leq(until, shown + 2 * nanoseconds(tick));
		late += await_change(shown) > until + INTERRUPT_DELAY;
	}
	cr_expect_leq(late, TICKS / 2);
}

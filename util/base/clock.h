/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_BASE_CLOCK_H
#define PERFSF_BASE_CLOCK_H

#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "util/base/types.h"

#define NSEC_PER_MSEC UINT64_C(1000000)

static inline u64 nanoseconds(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static inline u64 timeval_nanoseconds(struct timeval time)
{
	return nanoseconds((struct timespec){ time.tv_sec, time.tv_usec * 1000 });
}

/* Returns nanoseconds. */
static inline u64 clock__now(clockid_t clock)
{
	struct timespec now = {};

	clock_gettime(clock, &now);
	return nanoseconds(now);
}

/* Returns the nanoseconds of the clock tick in which /proc counts. */
static inline u64 clock__proc_tick(void)
{
	return NSEC_PER_SEC / sysconf(_SC_CLK_TCK);
}

/* Returns the time of day at which @clock showed 0. */
static inline s64 clock__epoch(clockid_t clock)
{
	u64 before, time_of_day, after;

	/* Being preempted between the readings would spoil the result. */
	do {
		before = clock__now(clock);
		time_of_day = clock__now(CLOCK_REALTIME);
		after = clock__now(clock);
	} while (after - before > NSEC_PER_MSEC / 5);
	return time_of_day - after;
}

/*
 * Returns the time of day until which the coarse clock, which dates files, can show @shown. It
 * moves by whole ticks, and only at the kernel's ticks, which are multiples on the monotonic clock.
 */
static inline u64 clock__coarse_until(u64 shown)
{
	s64 epoch = clock__epoch(CLOCK_MONOTONIC);
	struct timespec tick;

	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	return shown + 2 * nanoseconds(tick) - (shown - epoch) % nanoseconds(tick);
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/* Spends the same CPU time in each of two functions. -DHOT=name makes another build. */
#include <stdlib.h>
#include <time.h>

#ifndef HOT
#define HOT hot
#endif
#define CPU_TIME_EACH (CLOCKS_PER_SEC / 40)

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void stir(unsigned long value)
{
	sink = sink * 31 + value; /* inlined line */
}

static __attribute__((noinline)) void HOT(clock_t end)
{
	while (clock() < end)
		for (int i = 0; i < 200000; i++)
			stir(i); /* inlined call */
}

static __attribute__((noinline)) void descend(int depth)
{
	if (depth)
		descend(depth - 1); /* recursive call */
	else
		HOT(clock() + CPU_TIME_EACH); /* deep call */
	sink += labs(depth);
}

int main(void)
{
	HOT(clock() + CPU_TIME_EACH); /* direct call */
	descend(3);		      /* outer call */
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Spins in an inlined function below a few calls, some of them recursive. */
#include <stdlib.h>

static volatile long sink;

static inline __attribute__((always_inline)) void step(long i)
{
	sink += i * i;
}

static __attribute__((noinline)) void spin(long rounds)
{
	for (long i = 0; i < rounds; i++)
		step(i);
}

static __attribute__((noinline)) void descend(int depth, long rounds)
{
	if (depth)
		descend(depth - 1, rounds);
	else
		spin(rounds);
	sink++;
}

int main(int argc, char **argv)
{
	descend(3, argc > 1 ? strtol(argv[1], NULL, 10) : 50000000);
	return 0;
}

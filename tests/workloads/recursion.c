// SPDX-License-Identifier: GPL-2.0-only
/* Direct and mutual recursion, inlining and an indirect call, with work at every level. */
#define OWN_FRAME __attribute__((noinline))

static volatile long sink;

static inline __attribute__((always_inline)) void work(long rounds)
{
	for (long i = 0; i < rounds * 100000; i++)
		sink += i;
}

static OWN_FRAME void direct(int depth)
{
	work(20);
	if (depth)
		direct(depth - 1);
	sink++;
}

static void pong(int depth);

static OWN_FRAME void ping(int depth)
{
	work(10);
	(depth ? pong : direct)(depth ? depth - 1 : 2);
	sink++;
}

static OWN_FRAME void pong(int depth)
{
	work(30);
	ping(depth);
	sink++;
}

static void (*volatile indirect)(int depth) = direct;

int main(void)
{
	ping(4);
	pong(2);
	indirect(5);
	sink++;
	return 0;
}

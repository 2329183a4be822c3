// SPDX-License-Identifier: GPL-2.0-only
/* Direct and mutual recursion, short enough to run under valgrind. */
static volatile long sink;

static __attribute__((noinline)) void spin(void)
{
	for (int i = 0; i < 20000; i++)
		sink += i;
}

static __attribute__((noinline)) void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	spin();
	sink++;
}

static __attribute__((noinline)) void odd(int depth);

static __attribute__((noinline)) void even(int depth)
{
	if (depth)
		odd(depth - 1);
	spin();
	sink++;
}

static void odd(int depth)
{
	even(depth - 1);
	spin();
	sink++;
}

int main(void)
{
	descend(20);
	even(20);
	return 0;
}

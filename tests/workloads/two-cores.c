/* Works for 50 ms on the CPU argv[1], and then for 150 ms on the CPU argv[2]. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>
#include <time.h>

static void move_to(const char *cpu)
{
	cpu_set_t cpus = {};

	CPU_SET(atoi(cpu), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		exit(1);
}

static inline __attribute__((always_inline)) void work(int milliseconds)
{
	for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
		for (volatile int i = 0; i < 200000; i++)
			;
}

__attribute__((noipa)) void on_first(void)
{
	work(50);
}

__attribute__((noipa)) void on_second(void)
{
	work(150);
}

int main(int argc, char **argv)
{
	move_to(argv[1]);
	on_first();
	move_to(argv[2]);
	on_second();
	return 0;
}

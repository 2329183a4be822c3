// SPDX-License-Identifier: GPL-2.0-only
/*
 * Built with -DNAME=FUNCTION, a library that works in that function. Otherwise a program that obeys
 * lines of input, and answers each with a line:
 *
 *	load PATH TIMES		unloads its library and loads this one; answers with the address
 *	run - MILLISECONDS	works in the library; answers with the span, as --time takes it
 *	fork - 0		goes on in a child
 *	exec PATH 0		executes a copy of itself, which answers
 */
#ifdef NAME

static __attribute__((noinline)) void NAME(void)
{
	for (volatile int i = 0; i < 300000; i++)
		;
}

void (*const entry)(void) = NAME;

#else

#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void (*work)(void);

static double now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void load(const char *path, int times)
{
	static void *library;

	while (times--) {
		if (library)
			dlclose(library);
		library = dlopen(path, RTLD_NOW);
	}
	work = *(void (**)(void))dlsym(library, "entry");
	printf("%p", work);
}

static void run(int milliseconds)
{
	double start = now(CLOCK_MONOTONIC);
	double end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds / 1e3;

	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		work();
	printf("%.6f,%.6f", start, now(CLOCK_MONOTONIC));
}

int main(void)
{
	char order[8], path[256];
	cpu_set_t cpus = {};
	int number;

	/* Each CPU has a ring of its own, and one must fill. */
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	while (puts("") >= 0 && !fflush(stdout) &&
	       scanf("%7s %255s %d", order, path, &number) == 3) {
		if (!strcmp(order, "load"))
			load(path, number);
		else if (!strcmp(order, "run"))
			run(number);
		else if (!strcmp(order, "exec"))
			execl(path, path, NULL);
		else if (fork())
			return wait(NULL) < 0;
	}
	return 0;
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/*
 * short-lived threads|processes COUNT MICROSECONDS: after a line of input or its end, COUNT of them
 * work one after another for so long each, and then the main thread works as long as all of them.
 * It prints the CPU seconds of the two kinds of work.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

static double slice, *short_time;

static double cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) double spin(double seconds, int least_rounds)
{
	/* An emulator runs every thread alike, so without this its samples all hit one place. */
	int rounds = least_rounds + rand() % 20000;
	double start = cpu_time(), used;

	do
		for (volatile int i = 0; i < rounds; i++)
			;
	while ((used = cpu_time() - start) < seconds);
	return used;
}

static OWN_FRAME void short_work(void)
{
	*short_time += spin(slice, 10000);
}

/* A new process takes its page faults here, since short_work() could not measure them. */
static void *start_short_work(void *unused)
{
	*(volatile double *)short_time += 0 * (rand() + cpu_time());
	short_work();
	return unused;
}

/* It seldom reads the clock, because an ordinary user gets no samples in the kernel. */
static OWN_FRAME double long_work(void)
{
	return spin(*short_time, 200000);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	short_time = mmap(NULL, sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  -1, 0);
	slice = atof(argv[3]) / 1e6;
	getchar();
	for (int i = atoi(argv[2]); i; i--) {
		if (argv[1][0] == 't' && !pthread_create(&thread, NULL, start_short_work, NULL))
			pthread_join(thread, NULL);
		else if (fork())
			wait(NULL);
		else
			_exit(!!start_short_work(NULL));
	}
	printf("%f %f\n", *short_time, long_work());
	return 0;
}

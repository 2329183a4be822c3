// SPDX-License-Identifier: GPL-2.0-only
/* Two threads, one after the other, in functions of known CPU time. -DSLOWDOWN=4 slows one. */
#include <pthread.h>
#include <sys/prctl.h>
#include <time.h>

#ifndef SLOWDOWN
#define SLOWDOWN 1
#endif

#define OWN_FRAME __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
#define PHASE_MS 50L

static volatile long sink;

static OWN_FRAME long thread_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define SPIN(ms)                                                                                   \
	for (long end = thread_ms() + (ms); thread_ms() < end;)                                    \
		for (long i = 0; i < 200000; i++)                                                  \
	sink += i

INLINED void kernel_of_steady(void)
{
	SPIN(2 * PHASE_MS);
}

static OWN_FRAME void steady(void)
{
	kernel_of_steady();
	sink++;
}

static OWN_FRAME void changing(void)
{
	SPIN(SLOWDOWN * PHASE_MS); /* the hot line */
}

static OWN_FRAME void descend(int depth)
{
	depth ? descend(depth - 1) : changing();
	sink++;
}

static void *second_thread(void *unused)
{
	prctl(PR_SET_NAME, "second");
	SPIN(PHASE_MS);
	return unused;
}

int main(void)
{
	pthread_t thread;

	steady();
	descend(3);
	return pthread_create(&thread, NULL, second_thread, NULL) || pthread_join(thread, NULL);
}

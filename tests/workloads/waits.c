// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads that compute, sleep, wait for a lock or queue for a CPU: waits mix|queue|switch AMOUNT.
 * Each gets a line of what it and the kernel have measured, in nanoseconds.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MSEC 1000000L
#define NOINLINE __attribute__((noinline))

struct worker {
	const char *name;
	void (*work)(void);
	pthread_t thread;
	int tid;
	/* Its life lies between the last two of these. */
	long cpu, runnable, inner, outer;
};

static long amount;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t locked, turns[2];
static volatile long sink;

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MSEC + time.tv_nsec;
}

NOINLINE static void compute(long time)
{
	for (long end = now(CLOCK_THREAD_CPUTIME_ID) + time; now(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 50000; i++)
			sink += i;
}

NOINLINE static void sleep_once(void)
{
	usleep(amount * 1000); /* the long sleep */
	sink++;
}

NOINLINE static void sleep_often(void)
{
	for (int i = 0; i < amount / 10; i++)
		usleep(1000);
	sink++;
}

NOINLINE static void take_lock(void)
{
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	sink++;
}

NOINLINE static void hold_lock(void)
{
	pthread_mutex_lock(&lock);
	sem_post(&locked);
	sleep_once();
	pthread_mutex_unlock(&lock);
	sink++;
}

static void wait_for_holder(void)
{
	sem_wait(&locked);
	take_lock();
	sink++;
}

static void compute_and_sleep(void)
{
	compute(amount * MSEC);
	sleep_once();
	sleep_often();
	sink++;
}

static void only_compute(void)
{
	compute(amount * MSEC);
	sink++;
}

/* With 8 microseconds of work for each turn, a CPU switches about 100,000 times a second. */
NOINLINE static void take_turns(int own)
{
	for (long turn = 0; turn < amount; turn++) {
		sem_wait(&turns[own]);
		for (long end = now(CLOCK_MONOTONIC) + 8000; now(CLOCK_MONOTONIC) < end;)
			sink++;
		sem_post(&turns[!own]);
	}
}

static void ping(void)
{
	take_turns(0);
}

static void pong(void)
{
	take_turns(1);
}

static void *run(void *argument)
{
	struct worker *worker = argument;
	long start = now(CLOCK_MONOTONIC);
	char text[128] = "";
	FILE *statistics;
	char *rest;

	pthread_setname_np(pthread_self(), worker->name);
	worker->tid = gettid();
	worker->work();
	worker->cpu = now(CLOCK_THREAD_CPUTIME_ID);
	statistics = fopen("/proc/thread-self/schedstat", "r");
	if (!statistics || !fgets(text, sizeof(text), statistics))
		abort();
	fclose(statistics);
	strtol(text, &rest, 10);
	worker->runnable = strtol(rest, NULL, 10);
	worker->inner = now(CLOCK_MONOTONIC) - start;
	return NULL;
}

static void use_one_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
}

int main(int argc, char **argv)
{
	static struct worker mix[] = { { "mixed", compute_and_sleep },
				       { "holder", hold_lock },
				       { "waiter", wait_for_holder },
				       {} };
	static struct worker queue[] = { { "busy1", only_compute },
					 { "busy2", only_compute },
					 { "busy3", only_compute },
					 { "busy4", only_compute },
					 {} };
	static struct worker players[] = { { "ping", ping }, { "pong", pong }, {} };
	struct worker *workers;

	if (argc != 3)
		return 2;
	workers = !strcmp(argv[1], "mix") ? mix : !strcmp(argv[1], "queue") ? queue : players;
	amount = atol(argv[2]);
	if (workers != mix)
		use_one_cpu();
	sem_init(&locked, 0, 0);
	sem_init(&turns[0], 0, 1);
	sem_init(&turns[1], 0, 0);
	for (struct worker *worker = workers; worker->name; worker++) {
		worker->outer = now(CLOCK_MONOTONIC);
		pthread_create(&worker->thread, NULL, run, worker);
	}
	for (struct worker *worker = workers; worker->name; worker++) {
		pthread_join(worker->thread, NULL);
		worker->outer = now(CLOCK_MONOTONIC) - worker->outer;
	}
	for (struct worker *worker = workers; worker->name; worker++)
		printf("%s %d %ld %ld %ld %ld\n", worker->name, worker->tid, worker->cpu,
		       worker->runnable, worker->inner, worker->outer);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * service MODE N: programs for the recorder to follow. Times are in milliseconds of CPU time.
 *
 *	spin N		computes
 *	family N	computes in a thread, in a child, and in a program that a child executes
 *	lock N		computes, then waits twice as long for a lock
 *	calls N		makes N system calls, and N calls of probed()
 *	churn N		starts short threads until its input ends, while N others block
 *	forks N		starts N processes, one after another
 *
 * For each line of input, the threads of "churn" make page faults, and it prints the total.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))
#define CHAINS 4
#define TASKS_A_LINE 200
#define FAULTS_A_TASK 5

static volatile long sink;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long amount;
static atomic_int tasks_left, tasks_done;

static double now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static OWN_FRAME void spin(void)
{
	double end = now(CLOCK_THREAD_CPUTIME_ID) + (double)amount;

	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		for (int i = 0; i < 100000; i++)
			sink += i;
}

#define DEFINE_SPINNER(name)                                                                       \
	static OWN_FRAME void *name(void *unused)                                                  \
	{                                                                                          \
		spin();                                                                            \
		sink++;                                                                            \
		return unused;                                                                     \
	}
DEFINE_SPINNER(compute)
DEFINE_SPINNER(in_thread)
DEFINE_SPINNER(in_child)

static pthread_t start(void *(*function)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, NULL))
		abort();
	return thread;
}

static void family(char **argv)
{
	pthread_join(start(in_thread), NULL);
	if (!fork()) {
		/* On some CPUs a child's pages cannot be copied until it has used them. */
		for (volatile char *at = __builtin_frame_address(0); at < (char *)argv; at += 64)
			(void)*at;
		in_child(NULL);
		execlp("env", "env", argv[0], "spin", argv[2], NULL);
		_exit(1);
	}
	wait(NULL);
}

static OWN_FRAME void *wait_for_lock(void *unused)
{
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	sink++;
	return unused;
}

/* Prints how long the wait really was. */
static OWN_FRAME void *compute_then_wait(void *unused)
{
	double began;

	compute(NULL);
	tasks_done = 1;
	began = now(CLOCK_MONOTONIC);
	wait_for_lock(NULL);
	printf("%f\n", now(CLOCK_MONOTONIC) - began);
	return unused;
}

static void contend(void)
{
	pthread_t thread;

	pthread_mutex_lock(&lock);
	thread = start(compute_then_wait);
	while (!tasks_done)
		usleep(5000);
	usleep(2000 * amount);
	pthread_mutex_unlock(&lock);
	pthread_join(thread, NULL);
}

static OWN_FRAME void probed(long number)
{
	sink += number;
}

static OWN_FRAME void make_calls(void)
{
	for (long i = 0; i < amount; i++) {
		syscall(SYS_getpgid, i);
		probed(i);
	}
	sink++;
}

/* A number of page faults that is known exactly. */
static OWN_FRAME void do_task(void)
{
	size_t page = getpagesize();
	volatile char *memory = mmap(NULL, FAULTS_A_TASK * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < FAULTS_A_TASK; i++)
		memory[i * page] = 1;
	munmap((void *)memory, FAULTS_A_TASK * page);
	tasks_done++;
}

static void *run_task(void *unused)
{
	int left = tasks_left;

	if (left > 0 && atomic_compare_exchange_strong(&tasks_left, &left, left - 1))
		do_task();
	usleep(3000);
	pthread_detach(start(run_task));
	return unused;
}

static void churn(void)
{
	char line[16];

	pthread_mutex_lock(&lock);
	for (long i = 0; i < amount; i++)
		start(wait_for_lock);
	for (int i = 0; i < CHAINS; i++)
		pthread_detach(start(run_task));
	for (int total = 0;; total += TASKS_A_LINE) {
		while (tasks_done < total)
			usleep(1000);
		printf("%d\n", total * FAULTS_A_TASK);
		fflush(stdout);
		if (!fgets(line, sizeof(line), stdin))
			return;
		tasks_left = TASKS_A_LINE;
	}
}

static void forks(char **argv)
{
	for (long i = 0; i < amount; i++) {
		if (!fork())
			_exit(execl(argv[0], argv[0], "spin", "0", NULL));
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argv[1];

	amount = atol(argv[2]);
	if (!strcmp(mode, "family"))
		family(argv);
	else if (!strcmp(mode, "lock"))
		contend();
	else if (!strcmp(mode, "calls"))
		make_calls();
	else if (!strcmp(mode, "churn"))
		churn();
	else if (!strcmp(mode, "forks"))
		forks(argv);
	else
		compute(NULL);
	return 0;
}

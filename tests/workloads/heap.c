// SPDX-License-Identifier: GPL-2.0-only
/*
 * Allocates in known ways, and prints its own account: a line of site, calls, bytes and bytes held.
 */
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noinline, noclone))
#define MEBIBYTE (1L << 20)
#define SLOTS 1024

static long amount;

static void *used(void *block)
{
	asm volatile("" : "+r"(block) : : "memory");
	return block;
}

/* The streams of stdio would allocate. */
static void account(const char *site, long calls, long bytes, long held)
{
	char line[128];

	if (write(STDOUT_FILENO, line,
		  snprintf(line, sizeof(line), "%s %ld %ld %ld\n", site, calls, bytes, held)) < 0)
		abort();
}

static SITE void whole_family(void)
{
	for (long i = 0; i < amount; i++) {
		void *block;

		free(used(malloc(10)));
		free(used(calloc(3, 20)));
		free(used(aligned_alloc(64, 128)));
		free(used(memalign(32, 100)));
		free(used(valloc(200)));
		if (!posix_memalign(&block, 64, 300))
			free(used(block));
		free(used(reallocarray(used(realloc(used(malloc(1)), 400)), 5, 1000)));
	}
	account(__func__, 9 * amount, 6199 * amount, 0);
}

static SITE void leaks(void)
{
	for (long i = 0; i < amount; i++)
		used(malloc(24)); /* LINE leak */
	account(__func__, amount, 24 * amount, 24 * amount);
}

static SITE void makes_the_peak(void)
{
	free(used(malloc(64 * MEBIBYTE)));
	account(__func__, 1, 64 * MEBIBYTE, 0);
}

static SITE void *hands_over(void *blocks)
{
	for (long i = 0; i < amount; i++)
		((void **)blocks)[i] = malloc(48);
	account(__func__, amount, 48 * amount, 0);
	return NULL;
}

static SITE void in_child(void *inherited)
{
	free(inherited);
	used(malloc(777));
	account(__func__, 1, 777, 777);
}

static SITE void *before_fork(void)
{
	void *block = used(malloc(555));

	account(__func__, 1, 555, 555);
	return block;
}

static SITE void maps(void)
{
	char *start = used(mmap(NULL, 8 * MEBIBYTE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	munmap(start + MEBIBYTE, 2 * MEBIBYTE);
	munmap(start + 7 * MEBIBYTE, MEBIBYTE);
	account(__func__, 1, 8 * MEBIBYTE, 5 * MEBIBYTE);
}

static void count_in_one_process(void)
{
	void **blocks = calloc(amount, sizeof(*blocks));
	pthread_t thread;

	whole_family();
	leaks();
	makes_the_peak();
	maps();
	pthread_create(&thread, NULL, hands_over, blocks);
	pthread_join(thread, NULL);
	for (long i = 0; i < amount; i++)
		free(blocks[i]);
	free(blocks);
}

static void count(void)
{
	void *inherited = before_fork();

	count_in_one_process();
	if (!fork()) {
		in_child(inherited);
		_exit(0);
	}
	wait(NULL);
}

#define ESTIMATED_SITE(name, size)                                                                 \
	static SITE void name(long bytes)                                                          \
	{                                                                                          \
		for (long i = 0; i < bytes / (size); i++)                                          \
			free(used(malloc(size)));                                                  \
		account(__func__, bytes / (size), bytes / (size) * (size), 0);                     \
	}

ESTIMATED_SITE(tiny_blocks, 32)
ESTIMATED_SITE(small_blocks, 1000)
ESTIMATED_SITE(medium_blocks, 65536)
ESTIMATED_SITE(big_blocks, 300000)
ESTIMATED_SITE(large_blocks, 5000000)

static void estimate(void)
{
	tiny_blocks(amount * MEBIBYTE / 10);
	small_blocks(amount * MEBIBYTE / 4);
	medium_blocks(amount * MEBIBYTE / 4);
	big_blocks(amount * MEBIBYTE / 10);
	large_blocks(amount * MEBIBYTE * 3 / 10);
}

static SITE void *churn(void *unused)
{
	void *slots[SLOTS] = {};
	unsigned int random = 1;
	long bytes = 0, held = 0, sizes[SLOTS] = {};

	for (long i = 0; i < amount; i++) {
		unsigned int slot = (random = random * 1103515245 + 12345) >> 22;
		long size = 16 + (random >> 8) % 240;

		free(slots[slot]);
		slots[slot] = memset(used(malloc(size)), 1, 16);
		bytes += size;
		held += size - sizes[slot];
		sizes[slot] = size;
	}
	account(__func__, amount, bytes, held);
	return NULL;
}

static void churn_once(void)
{
	churn(NULL);
}

static void churn_twice(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, churn, NULL);
	churn(NULL);
	pthread_join(thread, NULL);
}

static long nr_signals;

/* These calls are safe in a handler, even if it has interrupted malloc() or a hook. */
static SITE void map_in_handler(int number)
{
	// NOLINTNEXTLINE(bugprone-signal-handler)
	munmap(used(mmap(NULL, 65536, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)), 65536);
	nr_signals++;
}

static void churn_with_signals(void)
{
	signal(SIGALRM, map_in_handler);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL);
	churn(NULL);
	signal(SIGALRM, SIG_IGN);
	account("map_in_handler", nr_signals, 65536 * nr_signals, 0);
}

static void die(void)
{
	leaks();
	raise(SIGKILL);
}

static SITE void at_start(void)
{
	used(malloc(3 * MEBIBYTE));
}

static SITE void leaks_slowly(void)
{
	used(malloc(1000));
}

static SITE void *keeps_the_latest(void *last)
{
	free(last);
	return used(malloc(5000));
}

static void *serve_rounds(void *last)
{
	for (long i = 0; i < amount; i++) {
		leaks_slowly();
		last = keeps_the_latest(last);
		usleep(10000);
	}
	return last;
}

static void serve(void)
{
	at_start();
	free(serve_rounds(NULL));
}

/* Each line of input makes it serve again. */
static void serve_on_request(void)
{
	void *last = NULL;

	at_start();
	for (; getchar() != EOF; account("ready", 0, 0, 0))
		last = serve_rounds(last);
	free(last);
}

/* Each line of input makes it count once. */
static void count_on_request(void)
{
	for (account("ready", 0, 0, 0); getchar() != EOF; account("ready", 0, 0, 0))
		count_in_one_process();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "count", count },
		{ "alone", count_in_one_process },
		{ "estimate", estimate },
		{ "churn", churn_once },
		{ "threads", churn_twice },
		{ "signals", churn_with_signals },
		{ "die", die },
		{ "serve", serve },
		{ "requests", serve_on_request },
		{ "wait", count_on_request },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			amount = strtol(argv[2], NULL, 10);
			modes[i].run();
			return 0;
		}
	}
	return 2;
}

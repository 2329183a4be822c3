// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs code of many origins, and logs what each thread really ran and when. Its arguments are
 * steps, which it takes in order:
 *
 *	kind=WORD		log what follows under this heading
 *	own			run the program's own code
 *	threads=N		run it briefly in that many new threads, each with its own name
 *	load=FILE		load a library, run its code and unload it
 *	flood=N			map and unmap code that many times
 *	map=SLOT, append=SLOT	generate code in a slot, name it in a new or an old map, and run it
 *	dump=SLOT, bare=SLOT	the same with a jitdump, or with no name at all
 *	again=SLOT		run the code in a slot again
 *	sleep=MS		do nothing
 *	fork, same-pid		take the steps up to "exit" in a child; with the last child's pid
 *	exec=FILE		take the next steps in a new program
 *	serve			take steps from standard input, and answer each with an empty line
 *
 * SOAK_LOG and SOAK_PROC hold the descriptors of the log and of the recorder's /proc.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "soak-code.h"

#define ROUNDS 3000000
#define SLOTS ((char *)0x200000000)
#define SLOT_SIZE 64
#define NR_SLOTS 1024
#define THREADS_AT_ONCE 8
#define CHECK(condition) ((condition) ? (void)0 : err(1, "%s", #condition))

/* Both make a frame, and count their argument down to 0. */
#ifdef __aarch64__
static const uint32_t loop[] = { 0xa9bf7bfd, 0x910003fd, 0xf1000400,
				 0x54ffffe1, 0xa8c17bfd, 0xd65f03c0 };
#else
static const uint8_t loop[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3 };
#endif

static char kind[32], slot_names[NR_SLOTS][16];
static int log_fd, proc_fd, map_fd, dump_fd;

static uint64_t nanoseconds(struct timespec time)
{
	return time.tv_sec * 1000000000UL + time.tv_nsec;
}

/* This avoids the vDSO, so that the only frame of a reading of the clock is "syscall". */
static __attribute__((noipa)) void NAMED(timed_, ID)(const struct code *code, long rounds,
						     struct timespec *times)
{
	syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &times[0]);
	code->enter(rounds);
	CHECK(!syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &times[1]));
}

static void run(const struct code *code, long rounds)
{
	char task[64] = {}, comm[16];
	struct timespec times[2];

	CHECK(readlinkat(proc_fd, "thread-self", task, sizeof(task) - 1) > 0);
	prctl(PR_GET_NAME, comm);
	NAMED(timed_, ID)(code, rounds, times);
	dprintf(log_fd, "%s %lu %lu %s %s %s,timed_" QUOTED(ID) "\n", strrchr(task, '/') + 1,
		nanoseconds(times[0]), nanoseconds(times[1]), kind, comm, code->names);
}

static uint32_t make_name(char *name, const char *prefix)
{
	uint32_t number;

	CHECK(getrandom(&number, sizeof(number), 0) > 0);
	sprintf(name, "%s_%08x", prefix, number);
	return number;
}

static void *run_thread(void *unused)
{
	char name[16];
	uint32_t number = make_name(name, "thread");

	prctl(PR_SET_NAME, name);
	run(&built_code, number % (ROUNDS / 10));
	return NULL;
}

static void run_threads(long count)
{
	pthread_t threads[THREADS_AT_ONCE];

	for (; count > 0; count -= THREADS_AT_ONCE) {
		for (int i = 0; i < THREADS_AT_ONCE; i++)
			CHECK(!pthread_create(&threads[i], NULL, run_thread, NULL));
		for (int i = 0; i < THREADS_AT_ONCE; i++)
			pthread_join(threads[i], NULL);
	}
}

static void run_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		errx(1, "%s", dlerror());
	run(dlsym(library, "built_code"), ROUNDS);
	dlclose(library);
}

static void flood(long count)
{
	int fd = open("/proc/self/exe", O_RDONLY);

	while (count--)
		CHECK(!munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0), 1));
	close(fd);
}

static int open_jit_file(const char *format, int flags)
{
	char path[64];
	int fd;

	sprintf(path, format, getpid());
	fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | flags, 0644);
	CHECK(fd > 0);
	return fd;
}

static void name_in_map(long slot, int flags)
{
	map_fd = map_fd ?: open_jit_file("/tmp/perf-%d.map", flags);
	dprintf(map_fd, "%lx %zx %s\n", (uintptr_t)SLOTS + slot * SLOT_SIZE, sizeof(loop),
		slot_names[slot]);
}

static void start_dump(void)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 0, 0, getpid() };

	dump_fd = open_jit_file("/tmp/jit-%d.dump", O_TRUNC);
	CHECK(write(dump_fd, header, sizeof(header)) > 0);
	CHECK(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump_fd, 0) != MAP_FAILED);
}

static void name_in_dump(long slot)
{
	static uint64_t count;
	uintptr_t address = (uintptr_t)SLOTS + slot * SLOT_SIZE;
	struct __attribute__((packed)) {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t vma, address, code_size, number;
		char name[sizeof("jit_12345678")], code[sizeof(loop)];
	} load = { .size = sizeof(load), .address = address, .code_size = sizeof(loop) };
	struct timespec now;

	if (!dump_fd)
		start_dump();
	clock_gettime(CLOCK_MONOTONIC, &now);
	load.time = nanoseconds(now);
	load.number = count++;
	memcpy(load.name, slot_names[slot], sizeof(load.name));
	memcpy(load.code, loop, sizeof(loop));
	CHECK(write(dump_fd, &load, sizeof(load)) > 0);
}

static void generate(long slot)
{
	static bool mapped;
	char *start = SLOTS + slot * SLOT_SIZE;

	if (!mapped)
		CHECK(mmap(SLOTS, (size_t)NR_SLOTS * SLOT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == SLOTS);
	mapped = true;
	memcpy(start, loop, sizeof(loop));
	__builtin___clear_cache(start, start + sizeof(loop));
	make_name(slot_names[slot], "jit");
}

static void take_jit_step(const char *step, long slot)
{
	if (strcmp(step, "again"))
		generate(slot);
	if (!strcmp(step, "map") || !strcmp(step, "append"))
		name_in_map(slot, *step == 'm' ? O_TRUNC : O_APPEND);
	else if (!strcmp(step, "dump"))
		name_in_dump(slot);
	else
		CHECK(!strcmp(step, "bare") || !strcmp(step, "again"));
	run(&(struct code){ (void *)(SLOTS + slot * SLOT_SIZE), slot_names[slot] }, 3L * ROUNDS);
}

static void take(char *word)
{
	char *value = word, *step = strsep(&value, "=");
	long number = value ? atol(value) : 0;

	if (!strcmp(step, "kind"))
		snprintf(kind, sizeof(kind), "%s", value);
	else if (!strcmp(step, "own"))
		run(&built_code, ROUNDS);
	else if (!strcmp(step, "threads"))
		run_threads(number);
	else if (!strcmp(step, "load"))
		run_library(value);
	else if (!strcmp(step, "flood"))
		flood(number);
	else if (!strcmp(step, "sleep"))
		usleep(number * 1000);
	else
		take_jit_step(step, number);
}

static void serve(void)
{
	char word[256];

	while (scanf("%255s", word) == 1) {
		take(word);
		CHECK(write(STDOUT_FILENO, "\n", 1) > 0);
	}
}

/* Returns true in the child, and false in the parent once the child has ended. */
static bool start_child(bool same_pid)
{
	static pid_t last;
	struct clone_args clone = { .exit_signal = SIGCHLD,
				    .set_tid = same_pid ? (uintptr_t)&last : 0,
				    .set_tid_size = same_pid };
	pid_t child = syscall(SYS_clone3, &clone, sizeof(clone));
	int status;

	/* Another process may have taken the pid meanwhile. */
	last = child < 0 && errno == EEXIST ? fork() : child;
	if (last)
		CHECK(last > 0 && wait(&status) == last && !status);
	else
		map_fd = dump_fd = 0;
	return !last;
}

int main(int argc, char **argv)
{
	log_fd = atoi(getenv("SOAK_LOG") ?: "1");
	proc_fd = atoi(getenv("SOAK_PROC") ?: "-1");
	for (char **word = argv + 1; *word && strcmp(*word, "exit"); word++) {
		if (!strncmp(*word, "exec=", strlen("exec="))) {
			*word += strlen("exec=");
			CHECK(!execv(*word, word));
		} else if (!strcmp(*word, "serve")) {
			serve();
		} else if (strcmp(*word, "fork") && strcmp(*word, "same-pid")) {
			take(*word);
		} else if (!start_child(**word == 's')) {
			while (word[1] && strcmp(*word, "exit"))
				word++;
		}
	}
	return 0;
}

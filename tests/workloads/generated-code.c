// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs generated code at a fixed address. Its arguments are steps, which it takes in order:
 *
 *	map=NAME, append=NAME	name the code in a new map file, or at the end of the old one
 *	other=NAME		name other code at the end of the old map file
 *	dump=NAME		name the code in a new jitdump, in the working directory
 *	buffer=NAME, flush	the same, but only the header is written until the flush
 *	pad=LINES		add that many lines for other code to the map
 *	spin=MS			run the code for that much CPU time
 *	comm=NAME		rename the thread, which tells a test what the right name is
 *	touch=FILE, await=FILE	make a file, or wait until it exists
 *	fork			take the next steps in a child, up to "exit", and then go on
 *	exec			take the next steps in a new program
 */
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CODE ((void *)0x200000000)

/* Both count their argument down to 0. */
#ifdef __aarch64__
static const uint32_t loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#else
static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#endif

static void write_map(const char *mode, const char *name, size_t offset, long lines)
{
	char path[64];
	FILE *map;

	sprintf(path, "/tmp/perf-%d.map", getpid());
	map = fopen(path, mode);
	while (lines--)
		fprintf(map, "%lx %zx %s\n", (unsigned long)CODE + offset, sizeof(loop), name);
	fclose(map);
}

static void write_dump(const char *name, bool is_buffered)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 0, 0, getpid() };
	struct {
		uint32_t type, size;
		uint64_t time, ids, vma, address, code_size, number;
	} load = { .address = (uintptr_t)CODE, .code_size = sizeof(loop) };
	char path[64];
	FILE *dump;

	sprintf(path, "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	load.size = sizeof(load) + strlen(name) + 1 + sizeof(loop);
	fwrite(header, sizeof(header), 1, dump);
	if (is_buffered)
		fflush(dump);
	fwrite(&load, sizeof(load), 1, dump);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(loop, sizeof(loop), 1, dump);
	if (!is_buffered)
		fflush(dump);
	(void)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
}

static void spin(long milliseconds)
{
	for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
		((void (*)(long))CODE)(1000000);
}

/* A file's time is right only to a tick of the kernel, and what happens within that is in doubt. */
static void name_in_map(const char *mode, const char *name)
{
	usleep(10000);
	write_map(mode, name, 0, 1);
	usleep(10000);
}

static void take(const char *step, const char *value)
{
	if (!strcmp(step, "map") || !strcmp(step, "append"))
		name_in_map(*step == 'm' ? "w" : "a", value);
	else if (!strcmp(step, "other"))
		write_map("a", value, 1024, 1);
	else if (!strcmp(step, "pad"))
		write_map("a", "code_that_never_runs", 2048, atol(value));
	else if (!strcmp(step, "dump") || !strcmp(step, "buffer"))
		write_dump(value, *step == 'b');
	else if (!strcmp(step, "flush"))
		fflush(NULL);
	else if (!strcmp(step, "spin"))
		spin(atol(value));
	else if (!strcmp(step, "comm"))
		prctl(PR_SET_NAME, value);
	else if (!strcmp(step, "touch"))
		close(creat(value, 0600));
	else if (!strcmp(step, "await"))
		while (access(value, F_OK))
			usleep(10000);
	else
		abort();
}

int main(int argc, char **argv)
{
	memcpy(mmap(CODE, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
	       loop, sizeof(loop));
	__builtin___clear_cache(CODE, CODE + sizeof(loop));
	for (char **word = argv + 1; *word && strcmp(*word, "exit"); word++) {
		char *value = *word, *step = strsep(&value, "=");

		if (!strcmp(step, "exec")) {
			*word = argv[0];
			return execv(argv[0], word);
		}
		if (strcmp(step, "fork"))
			take(step, value);
		else if (fork() && wait(NULL))
			while (strcmp(*word, "exit"))
				word++;
	}
	return 0;
}

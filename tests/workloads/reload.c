// SPDX-License-Identifier: GPL-2.0-only
/*
 * Built with -DFRAME=BYTES, a library whose code has the same size whatever its frame's.
 * Otherwise: reload ROUNDS A.so B.so, which loads the two in turn at one address. With a third
 * path, it overwrites that file with each in turn, and loads it from there.
 */
#define OWN_FRAME __attribute__((noinline))

#ifdef FRAME

#include <sys/auxv.h>

long work(long rounds);

/* A rule for a smaller frame finds a return address here, and ends a wrong walk as whole. */
static OWN_FRAME long inner(long rounds)
{
	volatile long frame[FRAME / sizeof(long)];
	long in_start = getauxval(AT_ENTRY) + 1;

	for (unsigned long i = 0; i < FRAME / sizeof(long); i++)
		frame[i] = in_start;
	while (rounds--)
		frame[0] += rounds;
	return frame[0];
}

long work(long rounds)
{
	return inner(rounds) + 1;
}

#else

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

static const char *overwrite(const char *path, const char *source)
{
	int to = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700), from = open(source, O_RDONLY);

	if (sendfile(to, from, NULL, 1 << 20) <= 0 || close(to) || close(from))
		abort();
	return path;
}

static OWN_FRAME void use(const char *path, long rounds)
{
	static void *first;
	void *library = dlopen(path, RTLD_NOW);
	long (*work)(long) = dlsym(library, "work");

	first = first ?: work;
	if (!work || work != first || !work(rounds) || dlclose(library))
		abort();
}

int main(int argc, char **argv)
{
	for (int i = 0; i < atoi(argv[1]); i++)
		if (argc > 4)
			use(overwrite(argv[4], argv[2 + i % 2]), 30000000);
		else
			use(argv[2 + i % 2], 500000);
	return 0;
}

#endif

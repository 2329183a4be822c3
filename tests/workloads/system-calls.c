// SPDX-License-Identifier: GPL-2.0-only
/* A known number of system calls of each kind: run with the number of getppid() calls. */
#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) void probed(long round);

void probed(long round)
{
	syscall(SYS_getppid, round);
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	struct timespec pause = { .tv_nsec = 20000000 };
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
	int word = 0;

	for (long round = 0; round < rounds; round++)
		probed(round);
	for (int i = 0; i < 3; i++)
		if (openat(AT_FDCWD, "/no/such/file", O_WRONLY | O_APPEND) >= 0)
			return 1;
	syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &pause);
	return 0;
}

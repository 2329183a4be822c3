// SPDX-License-Identifier: GPL-2.0-only
/* touch-pages COUNT: causes exactly that many page faults in touch(). */
#include <stdlib.h>
#include <sys/mman.h>

#define PAGE 4096

static __attribute__((noinline)) void touch(volatile char *page)
{
	*page = 1;
}

int main(int argc, char **argv)
{
	char *page = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long left = atol(argv[1]); left; left--) {
		touch(page);
		madvise(page, PAGE, MADV_DONTNEED);
	}
	return 0;
}

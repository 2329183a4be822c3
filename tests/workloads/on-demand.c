// SPDX-License-Identifier: GPL-2.0-only
/* For each line "a COUNT" or "b COUNT" of its input, makes that many page faults under a caller. */
#include <stdio.h>
#include <sys/mman.h>

#define PAGE 4096
#define OWN_FRAME __attribute__((noinline, noclone))

static volatile long sink;

static OWN_FRAME void touch(char *page, long count)
{
	for (; count; count--) {
		*(volatile char *)page = 1; /* the fault */
		madvise(page, PAGE, MADV_DONTNEED);
	}
}

static OWN_FRAME void first(char *page, long count)
{
	touch(page, count);
	sink += 1;
}

static OWN_FRAME void second(char *page, long count)
{
	touch(page, count);
	sink += 2;
}

int main(void)
{
	char *page = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), which;
	long count;

	while (scanf(" %c %ld", &which, &count) == 2) {
		(which == 'a' ? first : second)(page, count);
		puts("done");
		fflush(stdout);
	}
	return 0;
}

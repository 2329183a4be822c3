// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/huge-pages.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/types.h"

#define HUGE_PAGE_SIZE ((size_t)2 << 20)
/* This is only address space, and a page takes memory once it is used. */
#define HUGE_HEAP_SIZE (64 << 20)
/* Larger blocks get a mapping of their own, which can grow without being copied. */
#define MAX_HEAP_BLOCK (8 << 20)
#define DEFAULT_TOP_PAD (128 << 10)

void *huge_pages__alloc(size_t size)
{
	size_t rounded = (size + HUGE_PAGE_SIZE - 1) & ~(HUGE_PAGE_SIZE - 1);
	void *memory;

	if (size < HUGE_PAGE_SIZE / 2 || rounded < size)
		return malloc(size);
	memory = aligned_alloc(HUGE_PAGE_SIZE, rounded);
	if (memory)
		madvise(memory, rounded, MADV_HUGEPAGE);
	return memory;
}

void *huge_pages__alloc_zeroed(size_t size)
{
	void *memory = huge_pages__alloc(size);

	return memory ? memset(memory, 0, size) : NULL;
}

/* The advice holds only for what is mapped now, so one block first grows the heap to full size. */
void huge_pages__use_for_heap(void)
{
	u8 *start = sbrk(0);
	void *volatile block;

	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, MAX_HEAP_BLOCK);
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP_SIZE);
	mallopt(M_TOP_PAD, HUGE_HEAP_SIZE);
	block = malloc(MAX_HEAP_BLOCK / 2);
	mallopt(M_TOP_PAD, DEFAULT_TOP_PAD);
	start -= (uintptr_t)start % getpagesize();
	madvise(start, (u8 *)sbrk(0) - start, MADV_HUGEPAGE);
	free(block);
}

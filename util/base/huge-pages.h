/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Memory in transparent huge pages, for a large buffer that is about to be filled. That takes one
 * page fault for every 2 MiB instead of 512. Where the kernel has none, ordinary pages are used.
 */
#ifndef PERFSF_BASE_HUGE_PAGES_H
#define PERFSF_BASE_HUGE_PAGES_H

#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE_SIZE ((size_t)2 << 20)

/* Works like malloc(), and free() releases the result. A small buffer gets ordinary pages. */
static inline void *huge_pages__alloc(size_t size)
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

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Memory in transparent huge pages, which take one page fault for every 2 MiB instead of 512. Where
 * the kernel has none, ordinary pages are used.
 */
#ifndef PERFSF_BASE_HUGE_PAGES_H
#define PERFSF_BASE_HUGE_PAGES_H

#include <stddef.h>

/* Like malloc(), for a large buffer that is about to be filled. A small one gets ordinary pages. */
void *huge_pages__alloc(size_t size);
/* The same, filled with zeros. A large hash table would otherwise miss the TLB on each lookup. */
void *huge_pages__alloc_zeroed(size_t size);
/*
 * Has malloc() take its first megabytes from huge pages, for all threads. A short run that fills
 * many tables otherwise spends much of its time on page faults and TLB misses.
 */
void huge_pages__use_for_heap(void);

#endif

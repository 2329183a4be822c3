/* SPDX-License-Identifier: GPL-2.0-only */
/* Shares the work of a loop among threads. */
#ifndef PERFSF_BASE_PARALLEL_H
#define PERFSF_BASE_PARALLEL_H

#include "util/base/types.h"

/*
 * Calls @visit once for each index below @nr, and returns when all calls have finished. @threads
 * counts the caller's thread too, and 0 means one for each CPU.
 */
void parallel__for_each(u32 nr, unsigned int threads, void (*visit)(u32 index, void *context),
			void *context);

#endif

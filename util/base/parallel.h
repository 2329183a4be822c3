/* SPDX-License-Identifier: GPL-2.0-only */
/* Threads that share the work of their caller. */
#ifndef PERFSF_BASE_PARALLEL_H
#define PERFSF_BASE_PARALLEL_H

#include "util/base/types.h"

/*
 * Calls @visit once for each index below @nr, and returns when all calls have. @threads includes
 * the caller's; 0 is one a CPU.
 */
void parallel__for_each(u32 nr, unsigned int threads, void (*visit)(u32 index, void *context),
			void *context);

#endif

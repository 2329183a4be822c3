/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the memory of a running process, which takes the right to trace it. */
#ifndef PERFSF_PROCESS_MEMORY_H
#define PERFSF_PROCESS_MEMORY_H

#include <sys/uio.h>

#include "util/base/types.h"

static inline struct iovec process__region(u64 address, size_t size)
{
	return (struct iovec){ (void *)address, size }; // NOLINT(performance-no-int-to-ptr)
}

/* Returns how much there was before the first page that cannot be read. */
static inline size_t process__read_some(pid_t pid, u64 address, void *to, size_t size)
{
	struct iovec from = process__region(address, size);
	ssize_t got = process_vm_readv(pid, &(struct iovec){ to, size }, 1, &from, 1, 0);

	return MAX(got, 0);
}

static inline bool process__read(pid_t pid, u64 address, void *to, size_t size)
{
	return process__read_some(pid, address, to, size) == size;
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes the input the memory of every other process, in the place of the system call. */
#ifndef PERFSF_TESTS_FUZZ_PROCESS_H
#define PERFSF_TESTS_FUZZ_PROCESS_H

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

#include "tests/fuzz/fuzz.h"

#define MEMORY_START 0x10000
/* This many zeros follow the input, as they would in its last page. */
#define MEMORY_PADDING 4096

/* It has no data once the process has ended. */
static struct bytes process_memory;

/* Returns the number of bytes that there were. */
static size_t process_memory__read(u64 address, void *to, size_t size)
{
	u64 offset = address - MEMORY_START, end = process_memory.size + MEMORY_PADDING;

	size = MIN(size, end - MIN(offset, end));
	memset(to, 0, size);
	if (offset < process_memory.size)
		memcpy(to, process_memory.data + offset, MIN(size, process_memory.size - offset));
	return size;
}

/* Callers give either one buffer, or one for each region. */
ssize_t process_vm_readv(pid_t pid, const struct iovec *to, unsigned long nr_to,
			 const struct iovec *from, unsigned long nr_from, unsigned long flags)
{
	size_t done = 0;

	errno = process_memory.data ? EFAULT : ESRCH;
	for (unsigned long i = 0; process_memory.data && i < nr_from; i++) {
		void *buffer = nr_to == 1 ? (u8 *)to->iov_base + done : to[i].iov_base;
		size_t got =
			process_memory__read((uintptr_t)from[i].iov_base, buffer, from[i].iov_len);

		done += got;
		if (got < from[i].iov_len)
			return done ? (ssize_t)done : -1;
	}
	return process_memory.data ? (ssize_t)done : -1;
}

#endif

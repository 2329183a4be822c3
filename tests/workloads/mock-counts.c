// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded, this gives every event a fixed count, as a machine with too few counters would: the
 * hardware events ran for a part of the time only.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_FDS 1024
#define ENABLED 1000000000

/* The value, the time enabled and the time running. */
static uint64_t counts[MAX_FDS][3];

static void make_up(uint64_t *count, const struct perf_event_attr *attr)
{
	uint64_t id = attr->config & 0xff, misses = attr->config >> 16 & 1;

	count[0] = 900000000 / (1 + id * id) / (1 + 30 * misses);
	count[1] = ENABLED;
	count[2] = attr->type == PERF_TYPE_SOFTWARE ? ENABLED : ENABLED / (1 + id % 3);
}

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall"), words[6], fd;
	const struct perf_event_attr *wanted;
	struct perf_event_attr attr = {};
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(list, long);
	va_end(list);
	if (number != SYS_perf_event_open)
		return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
	wanted = (void *)words[0];
	memcpy(&attr, wanted, PERF_ATTR_SIZE_VER0);
	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	fd = real(number, &attr, words[1], words[2], words[3], words[4]);
	if (fd >= 0 && fd < MAX_FDS)
		make_up(counts[fd], wanted);
	return fd;
}

int close(int fd)
{
	if (fd >= 0 && fd < MAX_FDS)
		counts[fd][1] = 0;
	return syscall(SYS_close, fd);
}

ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t result = syscall(SYS_read, fd, buffer, size);

	if (result >= (ssize_t)sizeof(counts[0]) && fd < MAX_FDS && counts[fd][1])
		memcpy(buffer, counts[fd], sizeof(counts[0]));
	return result;
}

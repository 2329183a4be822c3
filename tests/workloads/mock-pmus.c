/*
 * Preloaded, this answers perf_event_open() for hardware events as other machines' kernels do, and
 * opens cpu-clock in their place. The environment describes the machine:
 *
 *   MOCK_PMU_<type>=<cpu>   a core PMU that serves one CPU; without any, type 4 serves all
 *   MOCK_ARM=1              generic events take no PMU in their config, as on Arm in Linux 6.1
 *   MOCK_LINUX_5_10=1       PERF_FORMAT_LOST and attr.build_id are unknown
 *   MOCK_PRECISE=<n>        the highest precise_ip
 *   MOCK_IBS=1              precise events go to type 11, which takes no exclude_* bit
 *
 * Only type 4 has cache-misses.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

#define FIRST_CORE 4
#define IBS 11

static int setting(const char *name, int fallback)
{
	return getenv(name) ? atoi(getenv(name)) : fallback;
}

static int serves(int pmu, int cpu)
{
	char name[32];

	snprintf(name, sizeof(name), "MOCK_PMU_%d", pmu);
	return setting(name, pmu == FIRST_CORE || pmu == IBS ? cpu : -2) == cpu;
}

static int refuse_hardware(const struct perf_event_attr *attr, int cpu)
{
	int generic = attr->type == PERF_TYPE_HARDWARE;
	int pmu = generic ? (attr->config >> 32 ?: FIRST_CORE) : attr->type;
	int is_ibs = pmu == IBS || (attr->precise_ip && getenv("MOCK_IBS"));

	if (generic && getenv("MOCK_ARM") ? attr->config >> 32 : !serves(pmu, cpu))
		return ENOENT;
	if (generic && (unsigned int)attr->config == PERF_COUNT_HW_CACHE_MISSES &&
	    pmu != FIRST_CORE)
		return ENOENT;
	if (attr->precise_ip > setting("MOCK_PRECISE", 3))
		return EOPNOTSUPP;
	if (is_ibs && (attr->exclude_guest || attr->exclude_kernel || attr->exclude_user))
		return EINVAL;
	if (attr->use_clockid && attr->clockid != CLOCK_MONOTONIC &&
	    attr->clockid != CLOCK_MONOTONIC_RAW)
		return EINVAL;
	return 0;
}

static int answer(struct perf_event_attr *attr, int cpu)
{
	int code;

	if (getenv("MOCK_LINUX_5_10") && (attr->build_id || attr->read_format & PERF_FORMAT_LOST))
		return EINVAL;
	if (attr->type == PERF_TYPE_SOFTWARE)
		return 0;
	code = refuse_hardware(attr, cpu);
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	return code;
}

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall"), words[6];
	union {
		struct perf_event_attr attr;
		char room[4096];
	} copy = {};
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_perf_event_open) {
		int code;

		memcpy(&copy, (void *)words[0], ((struct perf_event_attr *)words[0])->size);
		words[0] = (long)&copy;
		code = answer(&copy.attr, (int)words[2]);
		if (code) {
			errno = code;
			return -1;
		}
	}
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

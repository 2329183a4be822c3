// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/counter.h"

#include <errno.h>
#include <perf/cpumap.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/event/libperf.h"

static int open_evsel(struct perf_evsel *evsel, struct counter_place place)
{
	g_autofree char *cpu = g_strdup_printf("%d", place.cpu);
	struct perf_cpu_map *cpus = place.cpu < 0 ? NULL : perf_cpu_map__new(cpu);
	struct perf_thread_map *threads = perf_thread_map__new_array(1, &place.tid);
	bool has_maps = threads && (cpus || place.cpu < 0);
	int result = has_maps ? perf_evsel__open(evsel, cpus, threads) : -ENOMEM;

	perf_cpu_map__put(cpus);
	perf_thread_map__put(threads);
	return result ?: evsel__descriptor(evsel, 0);
}

/* Returns a descriptor, or a negative errno value. */
static int open_descriptor(struct counter *counter, struct perf_event_attr attr,
			   struct counter_place place, const struct counter *leader)
{
	/* libperf cannot pass the flag for a cgroup. */
	if (place.cgroup_fd >= 0) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, place.cgroup_fd, place.cpu,
				      leader ? leader->fd : -1, PERF_FLAG_PID_CGROUP);

		return fd < 0 ? -errno : fd;
	}
	counter->evsel = perf_evsel__new(&attr);
	if (!counter->evsel)
		return -ENOMEM;
	if (leader)
		evsel__set_leader(counter->evsel, leader->evsel);
	return open_evsel(counter->evsel, place);
}

bool counter__open(struct counter *counter, const struct perf_event_attr *attr,
		   struct counter_place place, const struct counter *leader)
{
	int failure;

	*counter = (struct counter){};
	counter->fd = open_descriptor(counter, *attr, place, leader);
	if (counter->fd >= 0 && !ioctl(counter->fd, PERF_EVENT_IOC_ID, &counter->id))
		return true;
	failure = counter->fd < 0 ? -counter->fd : errno;
	counter__close(counter);
	errno = failure;
	return false;
}

void counter__close(struct counter *counter)
{
	if (counter->evsel) {
		perf_evsel__close(counter->evsel);
		perf_evsel__delete(counter->evsel);
	} else if (counter->fd >= 0) {
		close(counter->fd);
	}
	*counter = (struct counter){ .fd = -1 };
}

/* A group's data starts with its size. Each event then has a value, an id and a loss. */
static u64 read_word(const struct counter *counter, const struct perf_event_attr *attr,
		     size_t index)
{
	u64 words[2048];

	index += !!(attr->read_format & PERF_FORMAT_GROUP);
	if (read(counter->fd, words, sizeof(words)) < (ssize_t)((index + 1) * sizeof(u64)))
		return 0;
	return words[index];
}

u64 counter__value(const struct counter *counter, const struct perf_event_attr *attr)
{
	return read_word(counter, attr, 0);
}

u64 counter__lost(const struct counter *counter, const struct perf_event_attr *attr)
{
	return attr->read_format & PERF_FORMAT_LOST ? read_word(counter, attr, 2) : 0;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/libperf.h"

#include <internal/evsel.h>
#include <internal/xyarray.h>

int evsel__descriptor(const struct perf_evsel *evsel, int cpu_index)
{
	const int *fd = xyarray__entry(evsel->fd, cpu_index, 0);

	return fd ? *fd : -1;
}

void evsel__set_leader(struct perf_evsel *evsel, struct perf_evsel *leader)
{
	evsel->leader = leader;
}

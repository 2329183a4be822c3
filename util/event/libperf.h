/* SPDX-License-Identifier: GPL-2.0-only */
/* The two things that libperf has no public function for. Only libperf.c sees its internals. */
#ifndef PERFSF_EVENT_LIBPERF_H
#define PERFSF_EVENT_LIBPERF_H

struct perf_evsel;

/* The descriptor of an event that is open for one thread, on the CPU at @cpu_index of its map. */
int evsel__descriptor(const struct perf_evsel *evsel, int cpu_index);
/* Makes @evsel join the group of @leader when it is opened. */
void evsel__set_leader(struct perf_evsel *evsel, struct perf_evsel *leader);

#endif

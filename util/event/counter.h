/* SPDX-License-Identifier: GPL-2.0-only */
/* One event that is open for one thread, one cgroup or all threads. */
#ifndef PERFSF_EVENT_COUNTER_H
#define PERFSF_EVENT_COUNTER_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "util/base/types.h"

struct perf_evsel;

struct counter_place {
	/* -1 for all threads. */
	pid_t tid;
	/* -1 for any CPU. */
	int cpu;
	/* A descriptor of a cgroup's folder, or -1. */
	int cgroup_fd;
};

struct counter {
	struct perf_evsel *evsel;
	int fd;
	u64 id;
};

/* A counter, and the index of its event in the caller's list of events. */
struct event_counter {
	struct counter counter;
	u32 event;
};

/* @leader is NULL for an event that joins no group. Returns false with errno set. */
bool counter__open(struct counter *counter, const struct perf_event_attr *attr,
		   struct counter_place place, const struct counter *leader);
void counter__close(struct counter *counter);
/* The count so far. With PERF_FORMAT_GROUP, it is the leader's. */
u64 counter__value(const struct counter *counter, const struct perf_event_attr *attr);
/* The number of records that did not fit in the ring. It is 0 without PERF_FORMAT_LOST. */
u64 counter__lost(const struct counter *counter, const struct perf_event_attr *attr);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that divide the life of a thread: see Documentation/file-format.md. */
#ifndef PERFSF_PERFDATA_WALL_TIME_H
#define PERFSF_PERFDATA_WALL_TIME_H

#include "util/base/clock.h"
#include "util/perfdata/record.h"

/* The period of each of these is in nanoseconds. */
enum time_event {
	TIME_BLOCKED,
	TIME_RUNNABLE,
	/* It comes just before the blocked sample that it ended, whose thread is its address. */
	TIME_WAKER,
	/* Time on the CPU that no sample stands for. */
	TIME_UNSAMPLED,
	NOT_A_TIME_EVENT
};

const char *time_event__name(enum time_event kind);
enum time_event event__time_event(const struct event *event);
/* Whether it stands for the time from sample__start() up to its own. */
bool sample__is_interval(const struct sample *sample);

static inline u64 sample__start(const struct sample *sample)
{
	return sample->time - (sample__is_interval(sample) ? MIN(sample->period, sample->time) : 0);
}

static inline bool attr__is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* Returns the event whose samples tell the time on the CPU, or NULL. */
const struct event *recording__on_cpu_event(const struct recording *recording);

/* Hardware that is sampled at a frequency tells the time too, one tick for each sample. */
static inline u64 sample__cpu_time(const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;

	return attr__is_clock(attr) ? sample->period : NSEC_PER_SEC / MAX(attr->sample_freq, 1);
}

#endif

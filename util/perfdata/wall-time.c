// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/wall-time.h"

#include <string.h>

/* Less than this was gathered from runs with waits between, which an interval would overlap. */
#define MIN_UNSAMPLED_INTERVAL (20 * NSEC_PER_MSEC)

static const char *const names[NOT_A_TIME_EVENT] = { "offcpu-time", "runnable", "waker",
						     "unsampled" };

const char *time_event__name(enum time_event kind)
{
	return names[kind];
}

static bool is_of_switches(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

/* perf has an event with the first name too, of another type. */
enum time_event event__time_event(const struct event *event)
{
	enum time_event kind = TIME_BLOCKED;

	if (!is_of_switches(event))
		return strcmp(event->name, names[kind]) ? NOT_A_TIME_EVENT : kind;
	while (kind < NOT_A_TIME_EVENT && strcmp(event->name, names[kind]) != 0)
		kind++;
	return kind;
}

/* One of perf's samples may be the sum of many waits. */
bool sample__is_interval(const struct sample *sample)
{
	enum time_event kind =
		is_of_switches(sample->event) ? event__time_event(sample->event) : NOT_A_TIME_EVENT;

	return kind == TIME_UNSAMPLED ? sample->period >= MIN_UNSAMPLED_INTERVAL :
					kind != NOT_A_TIME_EVENT;
}

const struct event *recording__on_cpu_event(const struct recording *recording)
{
	const struct event *hardware = NULL;

	vec__for_each(event, &recording->events) {
		const struct perf_event_attr *attr = &(*event)->attr;

		if (attr__is_clock(attr) && event__time_event(*event) == NOT_A_TIME_EVENT)
			return *event;
		if (!hardware && attr->type == PERF_TYPE_HARDWARE && attr->freq &&
		    attr->sample_freq)
			hardware = *event;
	}
	return hardware;
}

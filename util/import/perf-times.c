// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/perf-times.h"

static u32 add_metric(struct profile *profile, const char *name, const char *description)
{
	struct metric metric = { name, description, "nanoseconds", .sampled = true,
				 .restated = true };

	return profile__add_metric(profile, &metric);
}

struct time_metrics time_metrics__add(struct profile *profile, const struct recording *recording)
{
	struct time_metrics metrics = { recording__on_cpu_event(recording), NO_ID, NO_ID, NO_ID };
	bool has[NOT_A_TIME_EVENT + 1] = {};

	vec__for_each(event, &recording->events)
		has[event__time_event(*event)] = true;
	if (!has[TIME_BLOCKED])
		return metrics;
	metrics.off_cpu = add_metric(profile, METRIC_OFF_CPU, "Time spent blocked");
	if (!metrics.on_cpu_event && !has[TIME_UNSAMPLED])
		return metrics;
	metrics.on_cpu = add_metric(profile, METRIC_ON_CPU, "Time on the CPU");
	metrics.wall =
		add_metric(profile, METRIC_WALL, "Time on the CPU, blocked or waiting for a CPU");
	return metrics;
}

struct time_charge time_metrics__charge(const struct time_metrics *metrics,
					const struct sample *sample)
{
	if (metrics->on_cpu_event && sample->event->first_part == metrics->on_cpu_event->first_part)
		return (struct time_charge){ sample__cpu_time(sample),
					     true,
					     { metrics->on_cpu, metrics->wall } };
	switch (event__time_event(sample->event)) {
	case TIME_UNSAMPLED:
		return (struct time_charge){ sample->period,
					     true,
					     { metrics->on_cpu, metrics->wall } };
	case TIME_BLOCKED:
		return (struct time_charge){ sample->period,
					     false,
					     { metrics->off_cpu, metrics->wall } };
	case TIME_RUNNABLE:
		return (struct time_charge){ sample->period, false, { NO_ID, metrics->wall } };
	default:
		return (struct time_charge){ 0, false, { NO_ID, NO_ID } };
	}
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/no-samples.h"

/* A target that ran for less than this share of the recording was asleep. */
#define AWAKE_SHARE 0.02
/* A target that ran for this many periods should have had a sample. */
#define ENOUGH_PERIODS 4

static bool is_cgroup_empty(const struct capture_options *options,
			    const struct capture_stats *stats)
{
	AUTO_PID_SET members = {};

	return options->cgroup && !stats->forks && target__add_processes(&members, options, NULL) &&
	       !members.ids.nr;
}

/* The reasons that hold for any event, or NULL. */
static char *explain_target(const struct events *events, const struct capture_stats *stats,
			    u64 duration, u64 count)
{
	const struct capture_options *options = events->plan->options;

	if (stats->lost)
		return g_strdup("all of them were lost");
	if (!duration)
		return g_strdup("the recording ended before the delay of -D did");
	if (stats->gaps.totals[TOTAL_PRIVILEGED])
		return g_strdup("the kernel stops sampling a process that gains privileges");
	if (events->omitted_descendants)
		return g_strdup("the work may be done by children that already ran: add --tree");
	if (options->no_inherit && stats->forks)
		return g_strdup_printf(
			"the work may be done by the threads or children that the target started: %s",
			options->tids.nr ? "add --inherit" : "leave out -i");
	if (!count && is_cgroup_empty(options, stats))
		return g_strdup_printf("the cgroup %s has no processes", options->cgroup);
	return NULL;
}

static const char *level_of(const struct perf_event_attr *attr)
{
	if (attr->exclude_kernel)
		return " in user space";
	return attr->exclude_user ? " in the kernel" : "";
}

static char *explain_occurrences(const struct plan *plan, u64 count)
{
	const struct planned_event *event = &plan->events.at[0];

	if (count && !event->attr.freq)
		return g_strdup_printf("%s occurred %" PRIu64
				       " times, too few in any one thread for a period of %" PRIu64
				       ": lower -c",
				       event->name, count, (u64)event->attr.sample_period);
	if (count)
		return g_strdup_printf("%s occurred only %" PRIu64 " times: use -c 1", event->name,
				       count);
	if (event->filter)
		return g_strdup_printf("%s never occurred, or never passed the filter '%s'",
				       event->name, event->filter);
	return g_strdup_printf("%s never occurred%s%s%s%s", event->name, level_of(&event->attr),
			       plan->options->cpus ? " on the CPUs of -C" : "",
			       plan->options->delay ? " after the delay of -D" : "",
			       plan->events.at[1].role == ROLE_SAMPLING ?
				       ", and the other events gave none either" :
				       "");
}

static char *explain_idleness(const struct capture_options *options)
{
	if (options->cpus)
		return g_strdup_printf("the target was asleep, or ran on other CPUs than %s",
				       options->cpus);
	return g_strdup_printf("the target was asleep or stopped%s: --off-cpu shows where it waits",
			       options->delay ? " after the delay of -D" : "");
}

static char *explain_time(const struct plan *plan, const struct capture_stats *stats, u64 duration,
			  u64 time)
{
	const struct perf_event_attr *attr = &plan->events.at[0].attr;
	u64 period = attr__clock_period(attr);

	if (time / ENOUGH_PERIODS >= period && *level_of(attr))
		return g_strdup_printf(
			"the target ran for %.1f ms, but hardly%s, where it was sampled",
			(double)time / NSEC_PER_MSEC, level_of(attr));
	if (!time || (time < NSEC_PER_MSEC * 10 && (double)time < AWAKE_SHARE * (double)duration))
		return explain_idleness(plan->options);
	return g_strdup_printf(
		"the target ran for %.1f ms%s, too short for a sample every %.1f ms: %s, or record for longer",
		(double)time / NSEC_PER_MSEC, stats->forks ? " in several threads" : "",
		(double)period / NSEC_PER_MSEC, attr->freq ? "raise -F" : "lower -c");
}

char *no_samples__explain(const struct events *events, const struct capture_stats *stats,
			  u64 duration)
{
	const struct perf_event_attr *attr = &events->plan->events.at[0].attr;
	u64 count = events__count(events, 0);
	char *reason = explain_target(events, stats, duration, count);

	if (reason)
		return reason;
	if (events->plan->events.at[0].role == ROLE_HEAP)
		return g_strdup(events->plan->options->heap_interval == 1 ?
					"no call of malloc() or mmap() was seen" :
					"no allocation was sampled: lower the BYTES of --heap");
	if (attr__is_clock(attr))
		return explain_time(events->plan, stats, duration, count);
	if (attr__is_cycles(attr) && !count)
		return explain_idleness(events->plan->options);
	return explain_occurrences(events->plan, count);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/cpu-time.h"

#include <math.h>
#include <sys/resource.h>

#include "util/process/task.h"

/* A recording that lacks no more than this many samples is too small to judge. */
#define MARGIN_PERIODS 25
/* The kernel tells user from system time by what it finds at each tick, at 100 Hz or more. */
#define LONGEST_TICK (10 * NSEC_PER_MSEC)
#define STANDARD_DEVIATIONS 3

static const struct perf_event_attr *attr_of(const struct cpu_time_check *check)
{
	return &check->events->plan->events.at[0].attr;
}

/* A clock counts the time in the kernel even if it takes no samples there. */
static bool needs_user_time(const struct cpu_time_check *check)
{
	return attr__is_clock(attr_of(check)) && attr_of(check)->exclude_kernel;
}

/* On a whole CPU, a clock counts idle time too, which may or may not be sampled. */
static bool is_comparable(const struct cpu_time_check *check)
{
	const struct capture_options *options = check->events->plan->options;
	const struct perf_event_attr *attr = attr_of(check);

	return attr__is_cycles(attr) || (attr__is_clock(attr) && !attr->exclude_user &&
					 (options->cgroup || !capture_options__cpu_wide(options)));
}

static void add_process(struct cpu_time_reading *reading, pid_t pid)
{
	struct task_status status = task__status(pid);

	reading->user_time += status.user_time;
	reading->system_time += status.system_time;
}

static void add_if_leader(const struct thread *thread, void *reading)
{
	if (thread->tid > 0 && thread->tid == thread->process->pid)
		add_process(reading, thread->tid);
}

/* The workload's times become those of our children once it has been reaped. */
static void add_reaped(const struct cpu_time_check *check, struct cpu_time_reading *reading)
{
	struct rusage usage;

	if (!capture_options__launch(check->events->plan->options) ||
	    getrusage(RUSAGE_CHILDREN, &usage))
		return;
	reading->user_time += timeval_nanoseconds(usage.ru_utime);
	reading->system_time += timeval_nanoseconds(usage.ru_stime);
}

void cpu_time_check__begin(struct cpu_time_check *check)
{
	AUTO_PID_SET pids = {};

	if (!is_comparable(check) || !needs_user_time(check))
		return;
	add_reaped(check, &check->last);
	target__add_processes(&pids, check->events->plan->options, NULL);
	vec__for_each(pid, &pids.ids)
		add_process(&check->last, *pid);
}

static struct cpu_time_reading take_reading(const struct cpu_time_check *check, u64 tick_time)
{
	const struct capture_stats *stats = check->stats;
	struct cpu_time_reading reading = {
		.count = events__count(check->events, 0),
		.samples = stats->samples,
		.sampled = stats->sampled,
		.lost = events__lost(check->events, 0),
		.new_processes = stats->new_processes,
	};
	u64 now = clock__now(check->events->plan->options->clock);

	reading.lag = now - MIN(now, tick_time);
	if (needs_user_time(check)) {
		add_reaped(check, &reading);
		machine__for_each_thread(check->machine, add_if_leader, &reading);
	}
	return reading;
}

static u64 growth(u64 from, u64 to)
{
	return to - MIN(from, to);
}

/*
 * The kernel's user time is itself an estimate. It may cover other threads than our events do, and
 * all of a process that no tick has found counts as user time.
 */
static double doubt_of_user_time(const struct cpu_time_reading *last,
				 const struct cpu_time_reading *now)
{
	double count = (double)growth(last->count, now->count);
	u64 accounted =
		growth(last->user_time + last->system_time, now->user_time + now->system_time);

	return fabs((double)accounted - count) +
	       STANDARD_DEVIATIONS * sqrt(count * LONGEST_TICK) / 2 +
	       (double)((now->new_processes - last->new_processes) * LONGEST_TICK);
}

static u64 margin(const struct cpu_time_check *check, const struct cpu_time_reading *now)
{
	const struct cpu_time_reading *last = &check->last;
	const struct perf_event_attr *attr = attr_of(check);
	bool is_clock = attr__is_clock(attr);
	u64 period = attr->freq && !is_clock ? now->sampled / MAX(now->samples, 1) :
					       attr__clock_period(attr);
	/* Lost samples are reported as such. */
	double periods = MARGIN_PERIODS + (double)growth(last->lost, now->lost);
	double lag = (double)MAX(last->lag, now->lag) * g_get_num_processors();
	double sum = periods * (double)period;

	if (is_clock)
		sum += lag;
	else if (attr->freq)
		sum += lag / NSEC_PER_SEC * (double)attr->sample_freq * (double)period;
	if (needs_user_time(check))
		sum += doubt_of_user_time(last, now);
	return (u64)MIN(sum, (double)INT64_MAX);
}

void cpu_time_check__update(struct cpu_time_check *check, u64 tick_time)
{
	u64 *totals = check->stats->gaps.totals;
	struct cpu_time_reading now;
	u64 count;

	if (!is_comparable(check))
		return;
	now = take_reading(check, tick_time);
	count = growth(check->last.count, now.count);
	if (needs_user_time(check))
		count = MIN(count, growth(check->last.user_time, now.user_time));
	totals[attr__is_clock(attr_of(check)) ? TOTAL_CPU_TIME : TOTAL_CYCLES] += count;
	totals[TOTAL_SAMPLED] += now.sampled - check->last.sampled;
	totals[TOTAL_MARGIN] += margin(check, &now);
	check->last = now;
}

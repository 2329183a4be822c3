// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/short-threads.h"

#include "util/event/refusal.h"

/* Each exit misses half a period, so this many within that many periods miss 5% of the time. */
#define EXITS_TO_SHORTEN 64
#define PERIODS_TO_RESTORE 640
/* The period is also restored when no thread has ended for this many. */
#define QUIET_PERIODS 100
/* A thread keeps its period for life, so these bound what one that lives long may cost. */
#define MAX_SPEEDUP 16
#define MIN_PERIOD 120000
/* The first sample also stands for half a period elsewhere, which is then a sixth of the life. */
#define SAMPLES_IN_LIFE 3
/* This is 2^32 divided by the golden ratio, whose multiples follow no cycle of a program. */
#define PHASE_STEP 0x9e3779b9

struct thread_usage {
	u64 time;
	/* A bit for each CPU on which it has had a sample. Distant CPUs share a bit. */
	u64 cpus;
};

bool short_threads__are_handled(const struct plan *plan)
{
	const struct perf_event_attr *first = &plan->events.at[0].attr;

	vec__for_each(event, &plan->events)
		if (!event->attr.inherit || event->attr.inherit_stat)
			return false;
	return capture_options__launch(plan->options) && attr__is_clock(first) && first->freq;
}

void short_threads__init(struct short_threads *threads, const struct events *events,
			 const struct capture_stats *stats)
{
	u64 period, max_rate;

	if (!short_threads__are_handled(events->plan))
		return;
	period = attr__clock_period(&events->plan->events.at[0].attr);
	max_rate = kernel_setting("perf_event_max_sample_rate", MAX_FREQUENCY);
	*threads = (struct short_threads){ events, stats, period, period };
	threads->min_period = MAX(period / MAX_SPEEDUP, MIN_PERIOD);
	threads->min_period = MAX(threads->min_period, 2 * NSEC_PER_SEC / MAX(max_rate, 1));
}

void short_threads__release(struct short_threads *threads)
{
	pid_map__release(&threads->threads, free);
}

static void decide(struct short_threads *threads, u64 new_period)
{
	if (new_period != threads->new_period)
		events__set_period(threads->events, 0, new_period);
	threads->new_period = new_period;
	threads->all_time = threads->ended_time = threads->exits = 0;
	threads->overflowed = threads->stats->overflowed;
}

/* A thread of the mean length should get a few samples, unless the rings cannot take them. */
static u64 suitable_period(const struct short_threads *threads)
{
	u64 mean = threads->ended_time / threads->exits, period = threads->period;

	if (threads->stats->overflowed != threads->overflowed)
		return MIN(2 * threads->new_period, period);
	while (period / 2 >= threads->min_period &&
	       (period == threads->period || period > mean / SAMPLES_IN_LIFE))
		period /= 2;
	return period;
}

static void note_exit(struct short_threads *threads, const struct record *record)
{
	struct thread_usage *usage = pid_map__remove(&threads->threads, (s32)record->raw->fork.tid);

	threads->ended_time += (usage ? usage->time : 0) + threads->new_period / 2;
	threads->last_exit = record->sample.time;
	free(usage);
	if (++threads->exits == EXITS_TO_SHORTEN)
		decide(threads, suitable_period(threads));
}

static bool note_sample(struct short_threads *threads, struct sample *sample, bool *keep)
{
	u64 cpu = UINT64_C(1) << (sample->cpu % 64), weight = sample->period;
	struct thread_usage *usage =
		pid_map__find_or_add(&threads->threads, sample->tid, sizeof(*usage));

	if (!usage)
		return false;
	/* A thread has a timer for each CPU, and half a period of each will be left at its exit. */
	if (!(usage->cpus & cpu))
		weight += sample->period / 2;
	usage->cpus |= cpu;
	usage->time += sample->period;
	threads->all_time += sample->period;
	if (threads->all_time >= PERIODS_TO_RESTORE * threads->period)
		decide(threads, threads->period);
	/* With wall time, what a thread is charged must not exceed what it has used. */
	if (sample->period >= threads->period || threads->events->plan->options->off_cpu)
		return true;
	threads->phase += PHASE_STEP;
	*keep &= threads->phase * threads->period >> 32 < weight;
	sample->period = threads->period;
	return true;
}

bool short_threads__follow(struct short_threads *threads, struct record *record, bool *keep)
{
	u32 type = record->raw->header.type;

	if (!threads->period)
		return true;
	if (type == PERF_RECORD_EXIT)
		note_exit(threads, record);
	return type != PERF_RECORD_SAMPLE || record->sample.event->index ||
	       note_sample(threads, &record->sample, keep);
}

void short_threads__tick(struct short_threads *threads, u64 now)
{
	if (threads->period && now > threads->last_exit + QUIET_PERIODS * threads->period)
		decide(threads, threads->period);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/stat/derived.h"

#include "util/capture/attr.h"

/* An event's kind is its type and its generic config, whichever PMU it runs on. */
#define KIND(type, config) ((u64)(type) << 32 | (config))
#define HARDWARE(name) KIND(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name)
#define LOADS(cache) KIND(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache)
#define LOAD_MISSES(cache) (LOADS(cache) | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)
#define CLOCK KIND(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK)
#define OTHER UINT64_MAX

/* The figure's value is the factor of the ratio. */
static const struct event_ratio {
	u64 kind, divisor;
	struct derived_figure figure;
} ratios[] = {
	{ HARDWARE(CPU_CYCLES), CLOCK, { 1, 3, "", "GHz" } },
	{ HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), { 1, 2, " ", "insn per cycle" } },
	{ HARDWARE(BRANCH_MISSES),
	  HARDWARE(BRANCH_INSTRUCTIONS),
	  { 100, 2, "%", "of all branches" } },
	{ HARDWARE(CACHE_MISSES),
	  HARDWARE(CACHE_REFERENCES),
	  { 100, 3, " %", "of all cache refs" } },
	{ HARDWARE(STALLED_CYCLES_FRONTEND),
	  HARDWARE(CPU_CYCLES),
	  { 100, 2, "%", "frontend cycles idle" } },
	{ HARDWARE(STALLED_CYCLES_BACKEND),
	  HARDWARE(CPU_CYCLES),
	  { 100, 2, "%", "backend cycles idle" } },
	{ LOAD_MISSES(L1D), LOADS(L1D), { 100, 2, "%", "of all L1-dcache accesses" } },
	{ LOAD_MISSES(L1I), LOADS(L1I), { 100, 2, "%", "of all L1-icache accesses" } },
	{ LOAD_MISSES(LL), LOADS(LL), { 100, 2, "%", "of all LL-cache accesses" } },
	{ LOAD_MISSES(DTLB), LOADS(DTLB), { 100, 2, "%", "of all dTLB cache accesses" } },
	{ LOAD_MISSES(ITLB), LOADS(ITLB), { 100, 2, "%", "of all iTLB cache accesses" } },
};

static u64 kind_of(const struct stat_event *event)
{
	const struct perf_event_attr *attr = &event->spec->attr;

	if (attr__is_clock(attr))
		return CLOCK;
	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE)
		return OTHER;
	return KIND(attr->type, attr->config & PERF_HW_EVENT_MASK);
}

/* A clock runs at every level and on every kind of core, so it serves any event of its cgroup. */
static bool count_the_same_work(const struct stat_event *event, const struct stat_event *other)
{
	const struct perf_event_attr *a = &event->spec->attr, *b = &other->spec->attr;

	if (g_strcmp0(event->cgroup, other->cgroup) != 0)
		return false;
	return kind_of(other) == CLOCK ||
	       (g_strcmp0(event->spec->pmu, other->spec->pmu) == 0 &&
		a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel &&
		a->exclude_host == b->exclude_host && a->exclude_idle == b->exclude_idle);
}

/* Returns the count of the event of @kind that goes with @event, or 0. Its own group is first. */
static double partner(const struct counts *counts, u32 row, const struct stat_event *event,
		      u64 kind)
{
	double found = 0;

	for (u32 i = 0; i < counts->events.nr; i++) {
		const struct stat_event *other = &counts->events.at[i];

		if (kind_of(other) == kind && count_the_same_work(event, other) &&
		    (!found || other->spec->leader == event->spec->leader))
			found = counts__cell(counts, row, i)->value.mean;
	}
	return found;
}

static struct derived_figure rate(double a_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t unit = 0;

	for (; a_second > 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		a_second /= 1000;
	return (struct derived_figure){ a_second, 3, "", units[unit] };
}

static bool first_figure(const struct counts *counts, u32 row, const struct stat_event *event,
			 double value, struct derived_figure *figure)
{
	double divisor = counts->times[TOOL_DURATION].mean;

	if (kind_of(event) == CLOCK) {
		*figure =
			(struct derived_figure){ value / MAX(divisor, 1), 3, "", "CPUs utilized" };
		return true;
	}
	for (const struct event_ratio *ratio = ratios; ratio < ratios + ARRAY_SIZE(ratios);
	     ratio++) {
		if (ratio->kind != kind_of(event))
			continue;
		divisor = partner(counts, row, event, ratio->divisor);
		*figure = ratio->figure;
		figure->value *= value / MAX(divisor, 1);
		return divisor > 0;
	}
	divisor = partner(counts, row, event, CLOCK);
	*figure = rate(value * event->scale * NSEC_PER_SEC / MAX(divisor, 1));
	return divisor > 0;
}

u32 counts__derive(const struct counts *counts, u32 row, u32 index,
		   struct derived_figure figures[MAX_DERIVED])
{
	const struct stat_event *event = &counts->events.at[index];
	double value = counts__cell(counts, row, index)->value.mean, stalled;
	u32 nr = first_figure(counts, row, event, value, figures);

	if (kind_of(event) != HARDWARE(INSTRUCTIONS) || !value)
		return nr;
	stalled = MAX(partner(counts, row, event, HARDWARE(STALLED_CYCLES_FRONTEND)),
		      partner(counts, row, event, HARDWARE(STALLED_CYCLES_BACKEND)));
	if (stalled > 0)
		figures[nr++] = (struct derived_figure){ stalled / value, 2, " ",
							 "stalled cycles per insn" };
	return nr;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/counting.h"

#include <errno.h>
#include <perf/cpumap.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/event/refusal.h"

struct counting {
	const struct event_specs *specs;
	VEC(struct event_counter) counters;
};

static struct perf_event_attr counting_attr(const struct event_spec *spec, bool is_leader,
					    const struct counting_options *options)
{
	struct perf_event_attr attr = spec->attr;

	attr.sample_period = attr.freq = attr.precise_ip = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.inherit = options->inherit && !spec->no_inherit;
	/* The members of a group count whenever their leader does. */
	attr.disabled = is_leader;
	attr.enable_on_exec = is_leader && options->enable_on_exec;
	return attr;
}

static bool serves_cpu(const struct event_spec *spec, int cpu)
{
	struct perf_cpu_map *cpus = spec->cpus && cpu >= 0 ? perf_cpu_map__new(spec->cpus) : NULL;
	bool serves = !cpus || perf_cpu_map__has(cpus, (struct perf_cpu){ cpu });

	perf_cpu_map__put(cpus);
	return serves;
}

static enum refused_target target_kind(struct counter_place place)
{
	if (place.tid < 0)
		return REFUSED_CPU;
	return !place.tid || !kill(place.tid, 0) ? REFUSED_OWN_TASK : REFUSED_OTHER_TASK;
}

static bool open_at(struct counting *counting, struct counter_place place,
		    const struct counting_options *options, GError **err)
{
	const struct event_spec *specs = counting->specs->events.at;
	enum refused_target target = target_kind(place);
	struct counter leader = {};

	if (!vec__reserve(&counting->counters,
			  (u64)counting->counters.nr + counting->specs->events.nr))
		return fail_memory(err);
	for (u32 i = 0; i < counting->specs->events.nr; i++) {
		struct event_counter *open = &counting->counters.at[counting->counters.nr];
		bool is_leader = specs[i].leader == i;
		struct perf_event_attr attr = counting_attr(&specs[i], is_leader, options);

		if (!serves_cpu(&specs[specs[i].leader], place.cpu))
			continue;
		if (!counter__open(&open->counter, &attr, place, is_leader ? NULL : &leader))
			return refusal__explain(err, specs[i].name, &attr, target, errno);
		open->event = i;
		counting->counters.nr++;
		if (is_leader)
			leader = open->counter;
	}
	return true;
}

struct counting *counting__open(const struct event_specs *specs,
				const struct counting_options *options, GError **err)
{
	AUTO(counting) *counting = g_new0(struct counting, 1);

	counting->specs = specs;
	for (u32 i = 0; i < options->nr_places; i++)
		if (!open_at(counting, options->places[i], options, err))
			return NULL;
	return g_steal_pointer(&counting);
}

void counting__free(struct counting *counting)
{
	vec__for_each(open, &counting->counters)
		counter__close(&open->counter);
	vec__release(&counting->counters);
	g_free(counting);
}

static void switch_leaders(const struct counting *counting, unsigned long request)
{
	vec__for_each(open, &counting->counters)
		if (counting->specs->events.at[open->event].leader == open->event)
			ioctl(open->counter.fd, request, 0);
}

void counting__enable(const struct counting *counting)
{
	switch_leaders(counting, PERF_EVENT_IOC_ENABLE);
}

void counting__disable(const struct counting *counting)
{
	switch_leaders(counting, PERF_EVENT_IOC_DISABLE);
}

bool counting__read(const struct counting *counting, u32 index, struct event_count *total,
		    GError **err)
{
	const char *name = counting->specs->events.at[index].name;

	*total = (struct event_count){};
	vec__for_each(open, &counting->counters) {
		/* The kernel writes the three numbers in the order of this structure. */
		struct event_count count = {};
		ssize_t size = open->event == index ?
				       read(open->counter.fd, &count, sizeof(count)) :
				       (ssize_t)sizeof(count);

		if (size < 0)
			return fail_errno(err, "cannot read %s", name);
		if (!size)
			return fail(err, "cannot read %s: it is pinned, and found no free counter",
				    name);
		total->value += count.value;
		total->time_enabled += count.time_enabled;
		total->time_running += count.time_running;
	}
	return true;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/counting.h"

#include <errno.h>
#include <perf/cpumap.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/event/fallback.h"
#include "util/event/refusal.h"

struct counted_event {
	struct perf_event_attr attr;
	/* It differs from the spec's once a weak group has been given up. */
	u32 leader;
	bool was_opened, is_unsupported, fell_back_to_user;
};

struct counting {
	const struct event_specs *specs;
	VEC(struct counted_event) events;
	/* Each place has a counter for every event. One that is not open has the descriptor -1. */
	VEC(struct counter) counters;
};

struct counter_attempt {
	struct counter *counter;
	struct counter_place place;
	const struct counter *leader;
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

static int attempt_open(const struct perf_event_attr *attr, void *context)
{
	const struct counter_attempt *attempt = context;

	counter__close(attempt->counter);
	return counter__open(attempt->counter, attr, attempt->place, attempt->leader) ? 0 : errno;
}

static bool means_unsupported(int code)
{
	return code == ENOENT || code == EINVAL || code == EOPNOTSUPP || code == ENXIO ||
	       code == ENODEV;
}

/* Changes @event until the kernel takes it. Returns 0 or an errno value. */
static int open_adapted(struct counted_event *event, const struct event_spec *spec,
			struct counter_attempt *attempt)
{
	const struct fallback fallback = { spec, attempt_open, attempt };
	struct perf_event_attr in_user = event->attr;
	int code = fallback__open(&fallback, &event->attr), user_code;

	if ((code != EACCES && code != EPERM) || spec->levels_given)
		return code;
	in_user.exclude_kernel = in_user.exclude_hv = true;
	user_code = fallback__open(&fallback, &in_user);
	/*
	 * A PMU that cannot leave the kernel out answers EINVAL, and then the denial is the cause.
	 */
	if (user_code == EINVAL && spec->pmu)
		return code;
	event->attr = in_user;
	event->fell_back_to_user = true;
	return user_code;
}

/* The first place decides how an event is opened, so that all places count the same thing. */
static int open_first(struct counting *counting, u32 index, struct counter_attempt *attempt,
		      const struct counting_options *options)
{
	const struct event_spec *spec = &counting->specs->events.at[index];
	struct counted_event *event = &counting->events.at[index];
	int code = open_adapted(event, spec, attempt);

	if (code == EINVAL && attempt->leader && spec->weak_group) {
		*event = (struct counted_event){ counting_attr(spec, true, options), index };
		attempt->leader = NULL;
		code = open_adapted(event, spec, attempt);
	}
	event->was_opened = !code;
	event->is_unsupported = means_unsupported(code);
	return event->is_unsupported ? 0 : code;
}

static bool open_event(struct counting *counting, u32 index, struct counter *row,
		       struct counter_place place, const struct counting_options *options,
		       GError **err)
{
	const struct event_spec *specs = counting->specs->events.at;
	struct counted_event *event = &counting->events.at[index];
	struct counter_attempt attempt = { &row[index], place,
					   event->leader == index ? NULL : &row[event->leader] };
	const char *filter = options->filters ? options->filters[index] : NULL;
	int code;

	if (event->is_unsupported || !serves_cpu(&specs[specs[index].leader], place.cpu) ||
	    (attempt.leader && attempt.leader->fd < 0))
		return true;
	if (options->cgroup_fds)
		attempt.place.cgroup_fd = options->cgroup_fds[specs[index].leader];
	code = event->was_opened ? attempt_open(&event->attr, &attempt) :
				   open_first(counting, index, &attempt, options);
	if (code && code != ESRCH)
		return refusal__explain(err, specs[index].name, &event->attr, target_kind(place),
					code);
	if (filter && row[index].fd >= 0 && ioctl(row[index].fd, PERF_EVENT_IOC_SET_FILTER, filter))
		return fail_errno(err, "cannot filter %s by '%s'", specs[index].name, filter);
	return true;
}

static bool open_at(struct counting *counting, struct counter_place place,
		    const struct counting_options *options, GError **err)
{
	u32 first = counting->counters.nr;

	for (u32 i = 0; i < counting->events.nr; i++)
		if (!vec__push(&counting->counters, (struct counter){ .fd = -1 }))
			return fail_memory(err);
	for (u32 i = 0; i < counting->events.nr; i++)
		if (!open_event(counting, i, &counting->counters.at[first], place, options, err))
			return false;
	return true;
}

struct counting *counting__open(const struct event_specs *specs,
				const struct counting_options *options, GError **err)
{
	AUTO(counting) *counting = g_new0(struct counting, 1);

	counting->specs = specs;
	vec__for_each(spec, &specs->events) {
		bool is_leader = spec->leader == counting->events.nr;
		struct counted_event event = { counting_attr(spec, is_leader, options),
					       spec->leader };

		if (!vec__push(&counting->events, event)) {
			fail_memory(err);
			return NULL;
		}
	}
	for (u32 i = 0; i < options->nr_places; i++)
		if (!open_at(counting, options->places[i], options, err))
			return NULL;
	return g_steal_pointer(&counting);
}

void counting__free(struct counting *counting)
{
	vec__for_each(counter, &counting->counters)
		counter__close(counter);
	vec__release(&counting->counters);
	vec__release(&counting->events);
	g_free(counting);
}

static void switch_leaders(const struct counting *counting, unsigned long request)
{
	for (u32 i = 0; i < counting->counters.nr; i++) {
		u32 index = i % counting->events.nr;

		if (counting->events.at[index].leader == index && counting->counters.at[i].fd >= 0)
			ioctl(counting->counters.at[i].fd, request, 0);
	}
}

void counting__enable(const struct counting *counting)
{
	switch_leaders(counting, PERF_EVENT_IOC_ENABLE);
}

void counting__disable(const struct counting *counting)
{
	switch_leaders(counting, PERF_EVENT_IOC_DISABLE);
}

struct event_count counting__read(const struct counting *counting, u32 index, u32 place)
{
	int fd = counting->counters.at[(size_t)place * counting->events.nr + index].fd;
	struct event_count count;

	/* The kernel writes the three numbers in the order of this structure. */
	if (fd < 0 || read(fd, &count, sizeof(count)) != sizeof(count))
		return (struct event_count){};
	return count;
}

bool counting__is_unsupported(const struct counting *counting, u32 index)
{
	return counting->events.at[index].is_unsupported;
}

bool counting__fell_back_to_user(const struct counting *counting, u32 index)
{
	return counting->events.at[index].fell_back_to_user;
}

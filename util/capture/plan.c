// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/plan.h"

#include <errno.h>
#include <unistd.h>

#include "util/perfdata/chains.h"
#include "util/capture/attr.h"
#include "util/bpf/unwinder.h"
#include "util/event/cpus.h"
#include "util/event/fallback.h"
#include "util/event/pmu.h"
#include "util/event/refusal.h"

#define SMALL_STACK_COPY (32 << 10)
/* Stack copies get the largest size only if a ring holds this many of them. */
#define FULL_COPIES_A_RING 32
#define PLAIN_RING (512 << 10)
#define MIN_STACK_RING (4 << 20)
#define MAX_RING (32 << 20)
#define MAX_RINGS_TOTAL (512 << 20)
/* A ring should hold what arrives in a 40th of a second, in case we are not scheduled. */
#define DRAINS_A_SECOND 40

static struct planned_event *add_event(struct plan *plan, enum event_role role, const char *name)
{
	struct planned_event event = {
		.role = role,
		.time_event = NOT_A_TIME_EVENT,
		.heap_event = NOT_A_HEAP_EVENT,
		.name = g_strdup(name),
		.leader = plan->events.nr,
		.probe.fd = -1,
	};

	/* add_events() has reserved the room. */
	plan->events.at[plan->events.nr] = event;
	return &plan->events.at[plan->events.nr++];
}

static bool add_spec(struct plan *plan, const struct event_spec *spec, GError **err)
{
	const struct capture_options *options = plan->options;
	u32 index = plan->events.nr;
	struct planned_event *event = add_event(plan, ROLE_SAMPLING, spec->name);

	event->spec = spec;
	event->leader = spec->leader;
	event->group_name = spec->group_name;
	event->filter = index < options->filters.nr ? options->filters.at[index] : NULL;
	event->cpus = spec->cpus ? perf_cpu_map__new(spec->cpus) : NULL;
	return attr__for_spec(event, spec, spec->leader != index, options, err);
}

/* perf's unwinder finds a file's tables through the mappings of its data. */
static bool needs_data_mappings(const struct plan *plan)
{
	vec__for_each(event, &plan->events)
		if (((event->attr.sample_type & PERF_SAMPLE_ADDR) && event->role != ROLE_HEAP) ||
		    ((event->attr.sample_type & PERF_SAMPLE_STACK_USER) && !event->unwound))
			return true;
	return false;
}

static bool add_time_events(struct plan *plan, GError **err)
{
	for (enum time_event kind = 0; kind < NOT_A_TIME_EVENT; kind++) {
		struct planned_event *event = add_event(plan, ROLE_TIME, time_event__name(kind));

		event->time_event = kind;
		event->is_made = kind != TIME_BLOCKED;
		if (!attr__for_time(event, plan->options, err))
			return false;
	}
	attr__for_switches(add_event(plan, ROLE_SWITCHES, "context switches"), plan->options);
	return true;
}

static void add_heap_events(struct plan *plan)
{
	for (enum heap_event kind = 0; kind < NOT_A_HEAP_EVENT; kind++)
		attr__for_heap(add_event(plan, ROLE_HEAP, heap_event__name(kind)), kind,
			       plan->options);
}

static bool add_events(struct plan *plan, const struct event_specs *specs, GError **err)
{
	if (!vec__reserve(&plan->events,
			  specs->events.nr + NOT_A_HEAP_EVENT + NOT_A_TIME_EVENT + 2))
		return fail_memory(err);
	vec__for_each(spec, &specs->events)
		if (!add_spec(plan, spec, err))
			return false;
	if (plan->options->heap_interval)
		add_heap_events(plan);
	if (plan->options->off_cpu && !add_time_events(plan, err))
		return false;
	attr__for_tracking(add_event(plan, ROLE_TRACKING, "mappings and threads"),
			   needs_data_mappings(plan), plan->options);
	return true;
}

static void release_event(struct planned_event *event)
{
	counter__close(&event->probe);
	perf_cpu_map__put(event->cpus);
	g_free(event->name);
}

static void drop_events(struct plan *plan)
{
	vec__for_each(event, &plan->events)
		release_event(event);
	vec__release(&plan->events);
	event_specs__release(&plan->defaults);
	plan->defaults = (struct event_specs){};
}

static void keep_to_user_space(struct plan *plan, struct planned_event *event)
{
	g_free(event->name);
	event->name = event_spec__name_in_user_space(event->spec);
	attr__exclude_kernel(&event->attr);
	plan->kernel_denied = true;
}

/* Returns the first CPU on which @event is to be opened, or -1 if there is none. */
static int first_cpu(const struct plan *plan, const struct planned_event *event)
{
	for (int i = 0; i < perf_cpu_map__nr(plan->cpus); i++)
		if (plan__runs_on(plan, event, perf_cpu_map__cpu(plan->cpus, i).cpu))
			return perf_cpu_map__cpu(plan->cpus, i).cpu;
	return -1;
}

struct event_probe {
	struct plan *plan;
	struct planned_event *event;
};

/*
 * Tries to open the event. It stays open, because closing a tracepoint for the last time takes the
 * kernel tens of milliseconds.
 */
static int probe(const struct perf_event_attr *wanted, void *context)
{
	struct plan *plan = ((struct event_probe *)context)->plan;
	struct planned_event *event = ((struct event_probe *)context)->event;
	struct planned_event *leader = &plan->events.at[event->leader];
	struct counter_place place = {
		.tid = capture_options__cpu_wide(plan->options) ? -1 : getpid(),
		.cpu = first_cpu(plan, event),
		.cgroup_fd = -1,
	};
	struct perf_event_attr attr = *wanted;

	attr.disabled = 1;
	attr.inherit = attr.inherit_stat = attr.enable_on_exec = 0;
	counter__close(&event->probe);
	if (counter__open(&event->probe, &attr, place, leader == event ? NULL : &leader->probe))
		return 0;
	return errno;
}

bool plan__can_open(struct plan *plan, struct planned_event *event,
		    const struct perf_event_attr *attr)
{
	return !probe(attr, &(struct event_probe){ plan, event });
}

static void dissolve_group(struct plan *plan, u32 leader)
{
	const struct perf_event_attr *first = &plan->events.at[leader].attr;

	for (u32 i = leader; plan->events.at[i].leader == leader; i++) {
		plan->events.at[i].leader = i;
		plan->events.at[i].attr.disabled = 1;
		plan->events.at[i].attr.enable_on_exec = first->enable_on_exec;
	}
}

/* Makes a change that the error @code calls for, beyond the attr's settings. False if none does. */
static bool concede(struct plan *plan, struct planned_event *event, int code)
{
	const struct event_spec *spec = event->spec;

	/* The stack of a blocked thread can be read without privileges. */
	if (event->role == ROLE_TIME && (code == EACCES || code == EPERM))
		return event->is_made = true;
	if (!spec)
		return false;
	if (code == EINVAL && event != &plan->events.at[event->leader] && spec->weak_group &&
	    !spec->sample_read)
		dissolve_group(plan, event->leader);
	else if ((code == EACCES || code == EPERM) && !spec->levels_given &&
		 !event->attr.exclude_kernel && !event->attr.exclude_user)
		keep_to_user_space(plan, event);
	else
		return false;
	return true;
}

static bool explain(const struct plan *plan, const struct fallback *fallback, const char *name,
		    struct perf_event_attr attr, int code, GError **err)
{
	const char *clock = code == EINVAL ? fallback__refused_clock(fallback, &attr) : NULL;
	struct perf_event_attr imprecise = attr;

	if (clock) {
		g_set_error(
			err, SYSTEM_ERROR, ETIME,
			"cannot record %s with the clock %s, which is not safe to read in an NMI: use -k monotonic or -k monotonic_raw",
			name, clock);
		return false;
	}
	/* The precision is not to blame if the event fails without it too. */
	imprecise.precise_ip = 0;
	if (attr.precise_ip && fallback__open(fallback, &imprecise))
		attr.precise_ip = 0;
	return refusal__explain(
		err, name, &attr,
		capture_options__cpu_wide(plan->options) ? REFUSED_CPU : REFUSED_OWN_TASK, code);
}

static bool negotiate(struct plan *plan, struct planned_event *event, GError **err)
{
	const struct fallback fallback = { event->spec, probe,
					   &(struct event_probe){ plan, event } };
	g_autofree char *name = g_strdup(event->name);
	int code;

	if (!event->is_made && first_cpu(plan, event) < 0)
		return fail(
			err,
			"%s is not available on the chosen CPUs: choose others with -C, or another event from perf-sf list",
			name);
	event->wanted = event->attr;
	while (!event->is_made && (code = fallback__open(&fallback, &event->attr)))
		if (!concede(plan, event, code))
			return explain(plan, &fallback, name, event->attr, code, err);
	return true;
}

/* Whether @event is one of several that stand for one event of the user's on a hybrid CPU. */
static bool has_other_parts(const struct plan *plan, const struct planned_event *event)
{
	vec__for_each(other, &plan->events)
		if (other != event && other->spec && event->spec &&
		    other->spec->origin == event->spec->origin)
			return true;
	return false;
}

/* Removes the event at @index. If it leads a group, the next member takes its place. */
static void remove_event(struct plan *plan, u32 index)
{
	struct planned_event *event = &plan->events.at[index], *next = event + 1;

	if (next->leader == index) {
		next->group_name = event->group_name;
		next->attr.disabled = event->attr.disabled;
		next->attr.enable_on_exec = event->attr.enable_on_exec;
	}
	release_event(event);
	memmove(event, next, (--plan->events.nr - index) * sizeof(*event));
	vec__for_each(later, &plan->events)
		later->leader -= later->leader > index;
}

/* One kind of core may lack an event that the others have. */
static bool is_missing_part(const struct plan *plan, const struct planned_event *event,
			    const GError *failure)
{
	bool leads_sampling = event->spec && event->spec->sample_read && event->group_name;

	return has_other_parts(plan, event) && !leads_sampling &&
	       (g_error_matches(failure, SYSTEM_ERROR, ENOENT) ||
		g_error_matches(failure, SYSTEM_ERROR, EOPNOTSUPP));
}

static bool negotiate_all(struct plan *plan, GPtrArray *missing, GError **err)
{
	for (u32 i = plan->events.nr; i--;)
		if (first_cpu(plan, &plan->events.at[i]) < 0 &&
		    has_other_parts(plan, &plan->events.at[i]))
			remove_event(plan, i);
	for (u32 i = 0; i < plan->events.nr;) {
		struct planned_event *event = &plan->events.at[i];
		g_autoptr(GError) failure = NULL;

		if (negotiate(plan, event, &failure)) {
			i++;
		} else if (is_missing_part(plan, event, failure)) {
			g_ptr_array_add(missing, g_strdup(event->name));
			remove_event(plan, i);
		} else {
			g_propagate_error(err, g_steal_pointer(&failure));
			return false;
		}
	}
	return true;
}

/* The first event reports the switches, with each of its parts so that all CPUs are covered. */
static void ask_for_switches(struct plan *plan)
{
	vec__for_each(event, &plan->events)
		if (event->spec && event->spec->origin == plan->events.at[0].spec->origin)
			event->attr.context_switch = 1;
}

static bool plan_specs(struct plan *plan, const struct event_specs *specs, GError **err)
{
	const struct capture_options *options = plan->options;
	g_autoptr(GPtrArray) missing = g_ptr_array_new_with_free_func(g_free);

	if (!add_events(plan, specs, err) || !negotiate_all(plan, missing, err))
		return false;
	if (options->switch_events && !options->off_cpu)
		ask_for_switches(plan);
	for (guint i = 0; i < missing->len; i++)
		diag__warn(options->diag,
			   "%s cannot be sampled, so the event has no samples from those cores",
			   (char *)missing->pdata[i]);
	vec__for_each(event, &plan->events)
		fallback__warn(options->diag, event->name, &event->wanted, &event->attr);
	return true;
}

static bool plan_default(struct plan *plan, const char *event, GError **err)
{
	drop_events(plan);
	return event_specs__parse(&plan->defaults, event, err) &&
	       plan_specs(plan, &plan->defaults, err);
}

static bool means_no_counter(const GError *failure)
{
	return failure->domain == SYSTEM_ERROR &&
	       (failure->code == ENOENT || failure->code == ENODEV || failure->code == ENXIO);
}

/* As in perf, cycles become cpu-clock where there is no counter, as in most virtual machines. */
static bool plan_chosen(struct plan *plan, GError **err)
{
	const struct capture_options *options = plan->options;
	g_autoptr(GError) failure = NULL;

	if (plan_specs(plan, &options->specs, &failure))
		return true;
	drop_events(plan);
	if (!means_no_counter(failure) || options->branch_type ||
	    options->call_graph == CALL_GRAPH_LBR ||
	    !event_specs__copy_with_clock(&plan->defaults, &options->specs)) {
		g_propagate_error(err, g_steal_pointer(&failure));
		return false;
	}
	if (!plan_specs(plan, &plan->defaults, err))
		return false;
	diag__warn(options->diag, "this machine cannot sample cycles; sampling cpu-clock instead");
	return true;
}

bool plan__make(struct plan *plan, GError **err)
{
	const struct capture_options *options = plan->options;
	g_autoptr(GError) failure = NULL;

	plan->cpus = cpus__parse(options->cpus, err);
	if (!plan->cpus)
		return false;
	if (options->specs.events.nr)
		return plan_chosen(plan, err);
	if (options->branch_type || options->call_graph == CALL_GRAPH_LBR)
		return plan_default(plan, "cycles", err);
	if (options->heap_interval && !options->frequency && !options->period && !options->off_cpu)
		return plan_specs(plan, &options->specs, err);
	/* Time on the CPU can be added to time off it only if both are in nanoseconds. */
	if (!options->off_cpu && plan_default(plan, "cycles", &failure))
		return true;
	if (failure && g_error_matches(failure, SYSTEM_ERROR, ETIME))
		diag__warn(options->diag, "%s; recording cpu-clock instead", failure->message);
	return plan_default(plan, "cpu-clock", err);
}

void plan__release(struct plan *plan)
{
	drop_events(plan);
	perf_cpu_map__put(plan->cpus);
}

const char *planned_event__bpf_obstacle(const struct planned_event *event)
{
	const char *pmu = event->spec ? event->spec->pmu : NULL;
	const char *obstacle = bpf_unwinder__obstacle(&event->attr);

	/* The program passes its result as raw data, which IBS and others fill with their own. */
	if (!obstacle && event->attr.type >= PERF_TYPE_MAX && pmu && !pmu__is_core(pmu))
		return "its PMU may add raw data of its own to samples";
	return obstacle;
}

bool plan__reads_scripts_at(const struct plan *plan, const struct planned_event *event)
{
	return event->unwound && !plan->options->no_script_frames &&
	       bpf_unwinder__is_probe(&event->attr);
}

static u64 bytes_a_second(const struct planned_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	bool is_clock = attr__is_clock(attr);
	u64 size = 512 + (attr->sample_stack_user ?: event->unwound ? MAX_STACK_COPY : 0);

	if (event->role >= ROLE_SWITCHES || event->is_made || !attr->sample_period)
		return 0;
	if (attr->freq)
		return size * attr->sample_freq;
	/* Other events may come as fast as the kernel can write them. */
	return size * (is_clock ? NSEC_PER_SEC / MAX(attr->sample_period, 10000) : 200000);
}

size_t plan__ring_size(const struct plan *plan)
{
	size_t size = PLAIN_RING, nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	u64 rate = 0;

	vec__for_each(event, &plan->events) {
		rate += bytes_a_second(event);
		if ((event->attr.sample_type & PERF_SAMPLE_STACK_USER) && event->role != ROLE_HEAP)
			size = MIN_STACK_RING;
	}
	while (size < rate / DRAINS_A_SECOND && size < MAX_RING &&
	       2 * size * nr_cpus <= MAX_RINGS_TOTAL)
		size *= 2;
	return size;
}

bool plan__fit_rings(struct plan *plan, size_t ring_size, GError **err)
{
	bool roomy = ring_size / FULL_COPIES_A_RING >= MAX_STACK_COPY;

	vec__for_each(event, &plan->events) {
		struct perf_event_attr *attr = &event->attr;

		if (event->unwound && !attr->sample_stack_user)
			attr->sample_stack_user = roomy ? MAX_STACK_COPY : SMALL_STACK_COPY;
		if (attr->sample_stack_user >= ring_size && event->role != ROLE_HEAP)
			return fail(
				err,
				"a ring of %zu KiB cannot hold a stack copy of %u bytes: raise -m",
				ring_size >> 10, attr->sample_stack_user);
	}
	return true;
}

bool plan__runs_on(const struct plan *plan, const struct planned_event *event, int cpu)
{
	const struct perf_cpu_map *own = plan->events.at[event->leader].cpus;

	if (event->is_made)
		return false;
	/* A thread may map its code on one CPU, and run it on another. */
	return event->role == ROLE_TRACKING ||
	       (perf_cpu_map__has(plan->cpus, (struct perf_cpu){ cpu }) &&
		(!own || perf_cpu_map__has(own, (struct perf_cpu){ cpu })));
}

bool plan__keeps_ids(const struct plan *plan)
{
	vec__for_each(event, &plan->events)
		if ((event->attr.sample_type & PERF_SAMPLE_READ) || event->attr.inherit_stat)
			return true;
	return false;
}

static bool stores_cpu(const struct plan *plan)
{
	vec__for_each(event, &plan->events)
		if (event->spec && event->attr.type == PERF_TYPE_TRACEPOINT)
			return true;
	return capture_options__cpu_wide(plan->options) || plan->options->cpus ||
	       (plan->options->sample_type & (PERF_SAMPLE_CPU | PERF_SAMPLE_RAW));
}

/* A file has no tracking event, so its first event is marked as the source of those records. */
static void claim_tracking(struct perf_event_attr *attr, const struct perf_event_attr *tracking)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->mmap_data = tracking->mmap_data;
	attr->build_id = tracking->build_id;
	attr->ksymbol = tracking->ksymbol;
}

struct perf_event_attr plan__stored_attr(const struct plan *plan, const struct planned_event *event)
{
	const struct planned_event *like =
		event->role == ROLE_TIME ? plan__time_event(plan, TIME_BLOCKED) : event;
	struct perf_event_attr attr = like->attr;

	bpf_unwinder__unprepare(&attr);
	if (like->unwound)
		attr = chains__stored_attr(&attr);
	if (event->time_event == TIME_WAKER)
		attr.sample_type |= PERF_SAMPLE_ADDR;
	attr.sample_type |= plan->options->sample_type & PERF_SAMPLE_PERIOD;
	if (!stores_cpu(plan))
		attr.sample_type &= ~PERF_SAMPLE_CPU;
	if (!plan__keeps_ids(plan)) {
		attr.read_format = PERF_FORMAT_ID;
		if (plan->events.nr == 2 && !(plan->options->sample_type & PERF_SAMPLE_IDENTIFIER))
			attr.sample_type &= ~PERF_SAMPLE_IDENTIFIER;
	}
	if (event == plan->events.at) {
		claim_tracking(&attr, plan__tracking(plan));
		attr.context_switch = plan->options->switch_events;
	}
	return attr;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/describe.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/perfdata/chains.h"
#include "util/perfdata/hybrid.h"
#include "util/tracepoint/tracefs.h"

#define CLOCK_DATA_VERSION 1

static const char *keep(struct recording *recording, const char *text)
{
	return text ? arena__copy(&recording->arena, text, strlen(text)) : NULL;
}

static const char *cpu_description(struct recording *recording)
{
	FILE *cpus = fopen("/proc/cpuinfo", "re");
	const char *description = NULL;
	char line[256];

	while (cpus && !description && fgets(line, sizeof(line), cpus))
		if (g_str_has_prefix(line, "model name") && strchr(line, ':'))
			description = keep(recording, g_strstrip(strchr(line, ':') + 1));
	if (cpus)
		fclose(cpus);
	return description;
}

static void describe_machine(struct recording *recording)
{
	struct utsname system = {};

	uname(&system);
	recording->hostname = keep(recording, system.nodename);
	recording->os_release = keep(recording, system.release);
	recording->arch = keep(recording, system.machine);
	recording->version = "perf-sf " PERFSF_VERSION;
	recording->cpu_description = cpu_description(recording);
	recording->cpus_available = sysconf(_SC_NPROCESSORS_CONF);
	recording->cpus_online = sysconf(_SC_NPROCESSORS_ONLN);
	recording->total_memory_kb = (u64)sysconf(_SC_PHYS_PAGES) * getpagesize() >> 10;
}

/* With these features, a reader can turn sample times into the time of day. */
static bool describe_clock(struct recording *recording, clockid_t clock)
{
	struct timespec step = {};
	u64 resolution = clock_getres(clock, &step) ? 0 : step.tv_nsec;
	const struct {
		u32 version, clock;
		u64 time_of_day, time;
	} reference = { CLOCK_DATA_VERSION, clock, clock__now(CLOCK_REALTIME), clock__now(clock) };

	return recording__set_feature(recording, FEATURE_CLOCKID, &resolution,
				      sizeof(resolution)) &&
	       recording__set_feature(recording, FEATURE_CLOCK_DATA, &reference, sizeof(reference));
}

static bool describe_tracepoints(struct recording *recording, GError **err)
{
	u64 *ids = arena__alloc(&recording->arena, recording->events.nr * sizeof(u64));
	g_autoptr(GBytes) data = NULL;
	u32 nr_ids = 0;

	if (!ids)
		return fail_memory(err);
	vec__for_each(event, &recording->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
			ids[nr_ids++] = (*event)->attr.config;
	if (!nr_ids)
		return true;
	data = tracefs__tracing_data(ids, nr_ids, err);
	return data &&
	       (recording__set_feature(recording, FEATURE_TRACING_DATA,
				       g_bytes_get_data(data, NULL), g_bytes_get_size(data)) ||
		fail_memory(err));
}

/* If possible, one id stands for all threads and CPUs: a pipe has no room for thousands. */
static bool describe_event(struct recording *recording, const struct events *events, u32 index,
			   GError **err)
{
	const struct planned_event *planned = &events->plan->events.at[index];
	const struct event *opened = events->opened->events.at[index];
	struct perf_event_attr attr = plan__stored_attr(events->plan, planned);
	struct event *event = recording__add_event(recording, &attr, planned->name, err);
	u32 nr_ids = plan__keeps_ids(events->plan) ? opened->ids.nr : 1;

	if (!event)
		return false;
	if (!opened->ids.nr)
		return fail(
			err,
			"%s is not available on the chosen CPUs: choose others with -C, or another event from perf-sf list",
			planned->name);
	event->leader = planned->leader;
	event->group_name = planned->group_name;
	for (u32 i = 0; i < nr_ids; i++)
		if (!recording__add_id(recording, event, opened->ids.at[i], err))
			return false;
	return true;
}

static struct walk_setup describe_setup(const struct events *events)
{
	vec__for_each(event, &events->plan->events)
		if (event->unwound)
			return (struct walk_setup){ event->attr.sample_stack_user, true,
						    events->bpf };
	return (struct walk_setup){};
}

struct recording *describe__recording(const struct events *events, GError **err)
{
	const struct capture_options *options = events->plan->options;
	AUTO(recording) *recording = recording__new();

	for (u32 i = 0; events->plan->events.at[i].role < ROLE_SWITCHES; i++)
		if (!describe_event(recording, events, i, err))
			return NULL;
	recording->chains_version = CHAINS_VERSION;
	recording->setup = describe_setup(events);
	describe_machine(recording);
	if (!recording__merge_hybrid_events(recording) ||
	    !describe_clock(recording, options->clock) ||
	    (options->branch_type &&
	     !recording__set_feature(recording, FEATURE_BRANCH_STACK, "", 0))) {
		fail_memory(err);
		return NULL;
	}
	return describe_tracepoints(recording, err) ? g_steal_pointer(&recording) : NULL;
}

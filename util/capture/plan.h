/* SPDX-License-Identifier: GPL-2.0-only */
/* The events to open: what the options ask for, reduced to what the kernel allows. */
#ifndef PERFSF_CAPTURE_PLAN_H
#define PERFSF_CAPTURE_PLAN_H

#include "util/event/counter.h"
#include "util/capture/options.h"
#include "util/capture/rings.h"
#include "util/perfdata/heap-events.h"
#include "util/perfdata/wall-time.h"

/* The kernel ends each record that is not a sample with these fields. */
#define OPENED_ID_FIELDS                                                                           \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define OPENED_ID_SIZE (4 * sizeof(u64))

enum event_role {
	ROLE_SAMPLING,
	ROLE_HEAP,
	/* This is one of the events that divide wall time. */
	ROLE_TIME,
	/*
	 * The last two are not listed in the file. They report switches, and mappings and threads.
	 */
	ROLE_SWITCHES,
	ROLE_TRACKING,
};

struct planned_event {
	enum event_role role;
	enum time_event time_event;
	enum heap_event heap_event;
	char *name;
	struct perf_event_attr attr;
	u32 leader;
	const char *group_name, *filter;
	/* The CPUs that its PMU serves. NULL means all. */
	struct perf_cpu_map *cpus;
	/* Its stack copies are unwound, and only the call chains are stored. */
	bool unwound;
	/* It is not opened: its samples come from the BPF program or from the recorder. */
	bool is_made;
	/* Private. */
	const struct event_spec *spec;
	/* The attr before the kernel's refusals reduced it. */
	struct perf_event_attr wanted;
	struct counter probe;
};

struct plan {
	const struct capture_options *options;
	/* The tracking event comes last. */
	VEC(struct planned_event) events;
	/* The kernel allowed only user space to be sampled. */
	bool kernel_denied;
	/* Private. */
	struct event_specs defaults;
	struct perf_cpu_map *cpus;
};

/* Start with zeros and @options. */
bool plan__make(struct plan *plan, GError **err);
void plan__release(struct plan *plan);

static inline const struct perf_event_attr *plan__tracking(const struct plan *plan)
{
	return &plan->events.at[plan->events.nr - 1].attr;
}

/* With --off-cpu, these stand in their own order just before the events that are not listed. */
static inline struct planned_event *plan__time_event(const struct plan *plan, enum time_event kind)
{
	return &plan->events.at[plan->events.nr - 2 - NOT_A_TIME_EVENT + kind];
}

/* With --heap, these stand in their own order just before all those. */
static inline u32 plan__heap_index(const struct plan *plan, enum heap_event kind)
{
	return plan->events.nr - 1 - (plan->options->off_cpu ? NOT_A_TIME_EVENT + 1 : 0) -
	       NOT_A_HEAP_EVENT + kind;
}

/* Tells whether the kernel would let @event be opened with @attr. */
bool plan__can_open(struct plan *plan, struct planned_event *event,
		    const struct perf_event_attr *attr);
/* Tells whether a BPF program could add script frames to the samples of the probe @event. */
bool plan__reads_scripts_at(const struct plan *plan, const struct planned_event *event);
/* Says why the BPF unwinder cannot serve @event, or returns NULL if it can. */
const char *planned_event__bpf_obstacle(const struct planned_event *event);

/* The upper half of the config names the PMU of a hybrid CPU. */
static inline bool attr__is_cycles(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE && (u32)attr->config == PERF_COUNT_HW_CPU_CYCLES;
}

/* The nanoseconds from one sample of a clock to the next. */
static inline u64 attr__clock_period(const struct perf_event_attr *attr)
{
	return attr->freq ? NSEC_PER_SEC / attr->sample_freq : attr->sample_period;
}

/* The size of ring that suits the events. */
size_t plan__ring_size(const struct plan *plan);
/* Chooses how much stack to copy, now that the size of the rings is known. */
bool plan__fit_rings(struct plan *plan, size_t ring_size, GError **err);
bool plan__runs_on(const struct plan *plan, const struct planned_event *event, int cpu);
/* The attr to store in the file for @event. */
struct perf_event_attr plan__stored_attr(const struct plan *plan,
					 const struct planned_event *event);
/* Whether records hold event ids in their bodies, in which case the file must list every id. */
bool plan__keeps_ids(const struct plan *plan);

#endif

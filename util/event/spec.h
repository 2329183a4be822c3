/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses the argument of -e, which is spelled as for perf. See Documentation/perf-sf-list.md. */
#ifndef PERFSF_EVENT_SPEC_H
#define PERFSF_EVENT_SPEC_H

#include <linux/perf_event.h>

#include "util/base/error.h"
#include "util/base/vec.h"

struct event_spec {
	/* The name that perf would give it in a recording. */
	char *name;
	/*
	 * Only the fields that the text decides are set: size, type, the configs, exclude_*,
	 * precise_ip, pinned, exclusive, sample_max_stack, and the period or frequency if given.
	 */
	struct perf_event_attr attr;
	/* The index of its group's first event, or its own index if it is in no group. */
	u32 leader;
	/* The first event of a {group} has this name. For other events it is NULL. */
	char *group_name;
	/* The CPUs that its PMU serves, as a list such as 0-7. NULL means all. */
	char *cpus;
	/* The PMU's name, if the event was given with one or needs one. Otherwise NULL. */
	char *pmu;
	/*
	 * On a hybrid CPU, one event of the user's becomes an event for each kind of core. These
	 * share this number, which differs for all other events.
	 */
	u32 origin;

	/* It has :u, :k or :h, so the recorder should not change the exclude_* bits. */
	bool levels_given;
	/* It has :G or :H, so the recorder should not change exclude_guest. */
	bool guests_given;
	/* :S. Samples carry the values of the group's counters, and only the leader samples. */
	bool sample_read;
	/* :P. Use the highest precise_ip that the kernel takes. */
	bool precise_max;
	/* :W. If the group cannot be opened, open its events one by one. */
	bool weak_group;
	/* The /no-inherit/ term was given. */
	bool no_inherit;
	/*
	 * The MODE of /call-graph=MODE/: "sframe", "dwarf", "fp", "lbr" or "no". NULL if not given.
	 */
	const char *call_graph;
	/* The N of /stack-size=N/, or 0 if not given. */
	u32 stack_size;
};

/* Zeroed is empty. */
struct event_specs {
	VEC(struct event_spec) events;
	u32 nr_origins;
};

/* Appends the one or more events that @text names. After a failure, @specs may only be released. */
bool event_specs__parse(struct event_specs *specs, const char *text, GError **err);
/*
 * Copies @from to the empty @specs, with cpu-clock in place of each generic cycles event. Returns
 * false if there is no such event, or no memory.
 */
bool event_specs__copy_with_clock(struct event_specs *specs, const struct event_specs *from);
void event_specs__release(struct event_specs *specs);

/* Returns the event's name with the modifier u, for when it may not see the kernel. Free it. */
char *event_spec__name_in_user_space(const struct event_spec *spec);

#endif

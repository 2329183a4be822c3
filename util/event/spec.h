/* SPDX-License-Identifier: GPL-2.0-only */
/* The argument of -e, in perf's spelling: Documentation/perf-sf-list.md. */
#ifndef PERFSF_EVENT_SPEC_H
#define PERFSF_EVENT_SPEC_H

#include <linux/perf_event.h>

#include "util/base/error.h"
#include "util/base/vec.h"

struct event_spec {
	/* As perf names it in a recording. */
	char *name;
	/*
	 * Only what the text decides: size, type, the configs, exclude_*, precise_ip, pinned,
	 * exclusive, sample_max_stack; and sample_period or freq and sample_freq, else 0.
	 */
	struct perf_event_attr attr;
	/* The index of its group's first event; its own where it has no group. */
	u32 leader;
	/* Set on the first event of a {group}, and NULL elsewhere. */
	char *group_name;
	/* The CPUs that its PMU serves, as a list such as 0-7; NULL for all. */
	char *cpus;

	/* It has :u, :k or :h, so the recorder should not change the exclude_* bits. */
	bool levels_given;
	/* :S. Samples carry the values of the group's counters, and only the leader samples. */
	bool sample_read;
	/* :P. Use the highest precise_ip that the kernel takes. */
	bool precise_max;
	/* :W. If the group cannot be opened, open its events one by one. */
	bool weak_group;
	/* /no-inherit/ */
	bool no_inherit;
	/* /call-graph=MODE/ is "sframe", "dwarf", "fp", "lbr" or "no"; NULL where not given. */
	const char *call_graph;
	/* /stack-size=N/; 0 where not given. */
	u32 stack_size;
};

/* Zeroed is empty. */
struct event_specs {
	VEC(struct event_spec) events;
};

/* Appends the events that @text names: one at least. After a failure, only release @specs. */
bool event_specs__parse(struct event_specs *specs, const char *text, GError **err);
void event_specs__release(struct event_specs *specs);

#endif

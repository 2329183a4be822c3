/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the user's options into the attrs that the kernel is given. */
#ifndef PERFSF_CAPTURE_ATTR_H
#define PERFSF_CAPTURE_ATTR_H

#include "util/capture/plan.h"

/* Returns NR_CALL_GRAPHS for an unknown name. */
enum call_graph call_graph__parse(const char *name);

/* These set @event's attr and unwound. If no stack size was given, the attr's stays 0. */
bool attr__for_spec(struct planned_event *event, const struct event_spec *spec, bool is_member,
		    const struct capture_options *options, GError **err);
bool attr__for_time(struct planned_event *event, const struct capture_options *options,
		    GError **err);
void attr__for_heap(struct planned_event *event, enum heap_event kind,
		    const struct capture_options *options);
void attr__for_switches(struct planned_event *event, const struct capture_options *options);
void attr__for_tracking(struct planned_event *event, bool data_mappings,
			const struct capture_options *options);

void attr__exclude_kernel(struct perf_event_attr *attr);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Explains why the kernel would not open an event, and what to do about it. */
#ifndef PERFSF_EVENT_REFUSAL_H
#define PERFSF_EVENT_REFUSAL_H

#include <linux/perf_event.h>

#include "util/base/error.h"

enum refused_target {
	REFUSED_OWN_TASK,
	REFUSED_OTHER_TASK,
	REFUSED_CPU,
};

/* Sets @err from the errno value @code, and returns false. */
bool refusal__explain(GError **err, const char *event, const struct perf_event_attr *attr,
		      enum refused_target target, int code);

/* Says how to do what perf_event_paranoid forbids at @level and permits at @allowed. */
char *refusal__paranoia_remedy(s64 level, int allowed);

/* The value of the sysctl kernel.@name, or @fallback if it cannot be read. */
s64 kernel_setting(const char *name, s64 fallback);

#endif

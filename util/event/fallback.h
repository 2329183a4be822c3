/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the attr nearest to the wanted one that the kernel takes. */
#ifndef PERFSF_EVENT_FALLBACK_H
#define PERFSF_EVENT_FALLBACK_H

#include "util/base/diag.h"
#include "util/event/spec.h"

struct fallback {
	/* What the user asked for, which is never dropped. NULL for an event of our own. */
	const struct event_spec *spec;
	/* Tries to open @attr, and closes what it opened before. Returns 0 or an errno value. */
	int (*open)(const struct perf_event_attr *attr, void *context);
	void *context;
};

/*
 * Opens @attr, and leaves out of it only those settings that keep it from opening. On failure,
 * @attr is unchanged, and the result is the errno value that remained without them all.
 */
int fallback__open(const struct fallback *fallback, struct perf_event_attr *attr);
/* Warns of each setting that @wanted has and @opened lacks. */
void fallback__warn(struct diag *diag, const char *event, const struct perf_event_attr *wanted,
		    const struct perf_event_attr *opened);
/* Returns the name of @attr's clock if the event opens only with another clock, or else NULL. */
const char *fallback__refused_clock(const struct fallback *fallback,
				    const struct perf_event_attr *attr);

#endif

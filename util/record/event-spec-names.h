/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that have a name: the kernel's generic ones, and those of the PMUs in sysfs. */
#ifndef PERFSF_RECORD_EVENT_SPEC_NAMES_H
#define PERFSF_RECORD_EVENT_SPEC_NAMES_H

#include <linux/perf_event.h>

#include "util/base/error.h"

struct generic_event {
	u32 type;
	u64 config;
	const char *name;
	/* May be NULL. */
	const char *alias;
};

/* Hardware and software events; a NULL name ends it. */
extern const struct generic_event generic_events[];

/* Sets type and config for a hardware, software, cache or rNNN event. */
bool generic_event__parse(const char *name, struct perf_event_attr *attr);
/* The name of every cache event, NULL-terminated. */
char **generic_event__cache_names(void);

/* Sorted and NULL-terminated. $SYSFS_PATH stands for /sys, as it does for perf. */
char **pmu__names(void);
char **pmu__aliases(const char *pmu);
/* One of the PMU's files without its newline, or NULL. @folder may be NULL. */
char *pmu__read(const char *pmu, const char *folder, const char *file);
bool pmu__type(const char *pmu, u32 *type);
/* Puts @value into the bits of @attr that the PMU's format gives to @term. */
bool pmu__set_term(const char *pmu, const char *term, u64 value, struct perf_event_attr *attr,
		   GError **err);

#endif

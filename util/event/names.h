/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that have a name: the kernel's generic ones, and those of the PMUs in sysfs. */
#ifndef PERFSF_EVENT_NAMES_H
#define PERFSF_EVENT_NAMES_H

#include <linux/perf_event.h>

#include "util/base/error.h"

/* Sets type and config for a hardware, software, cache or rNNN event. */
bool generic_event__parse(const char *name, struct perf_event_attr *attr);
/* The events of PERF_TYPE_HARDWARE, _SOFTWARE or _HW_CACHE, sorted and NULL-terminated. */
char **generic_event__names(u32 type);
/* An event's other name, or NULL. */
const char *generic_event__alias(const char *name);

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

/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMUs that the kernel lists in sysfs. $SYSFS_PATH replaces /sys, as it does for perf. */
#ifndef PERFSF_EVENT_PMU_H
#define PERFSF_EVENT_PMU_H

#include <linux/perf_event.h>

#include "util/base/error.h"

/* These two lists are sorted, and end with NULL. */
char **pmu__names(void);
char **pmu__aliases(const char *pmu);
/*
 * The PMUs of a CPU with several kinds of core, in the order of their types. The list is empty if
 * only one kind is online.
 */
char **pmu__hybrid_names(void);
/* Whether the PMU counts what a core does, as opposed to IBS, uncore and tracing PMUs. */
bool pmu__is_core(const char *pmu);
/* One of the PMU's files without its newline, or NULL. @folder may be NULL. */
char *pmu__read(const char *pmu, const char *folder, const char *file);
bool pmu__type(const char *pmu, u32 *type);
/* Puts @value into the bits of @attr that the PMU's format gives to @term. */
bool pmu__set_term(const char *pmu, const char *term, u64 value, struct perf_event_attr *attr,
		   GError **err);

#endif

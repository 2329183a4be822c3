/* SPDX-License-Identifier: GPL-2.0-only */
/* The CPUs of this machine. */
#ifndef PERFSF_EVENT_CPUS_H
#define PERFSF_EVENT_CPUS_H

#include <perf/cpumap.h>

#include "util/base/error.h"

/* Parses a list such as 0,2-3, all of which must be online. NULL means all that are. */
struct perf_cpu_map *cpus__parse(const char *list, GError **err);
/* Returns a number of @cpu's topology in sysfs, such as core_id, or 0 if it has none. */
int cpus__topology(int cpu, const char *name);

#endif

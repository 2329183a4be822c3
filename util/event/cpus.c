// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/cpus.h"

#include <unistd.h>

/* libperf prints a complaint about a large number, and is slow to expand a large range. */
static bool has_plausible_numbers(const char *list)
{
	for (; list && *list; list++)
		if (g_ascii_isdigit(*list) &&
		    g_ascii_strtoull(list, NULL, 0) >= (u64)sysconf(_SC_NPROCESSORS_CONF))
			return false;
	return true;
}

struct perf_cpu_map *cpus__parse(const char *list, GError **err)
{
	struct perf_cpu_map *online = perf_cpu_map__new(NULL);
	struct perf_cpu_map *cpus = has_plausible_numbers(list) ? perf_cpu_map__new(list) : NULL;
	bool valid = online && cpus;

	for (int i = 0; valid && i < perf_cpu_map__nr(cpus); i++)
		valid = perf_cpu_map__has(online, perf_cpu_map__cpu(cpus, i));
	perf_cpu_map__put(online);
	if (valid)
		return cpus;
	perf_cpu_map__put(cpus);
	fail(err, "'%s' is not a list of CPUs that are online; lscpu shows them, in the form 0,2-3",
	     list ?: "");
	return NULL;
}

int cpus__topology(int cpu, const char *name)
{
	g_autofree char *path =
		g_strdup_printf("/sys/devices/system/cpu/cpu%d/topology/%s", cpu, name);
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return 0;
	return MAX((int)g_ascii_strtoll(text, NULL, 10), 0);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/event-name.h"

static const char *const hardware[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

static bool append_cache_event(GString *name, u64 config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const operations[][2] = { { "loads", "load-misses" },
						     { "stores", "store-misses" },
						     { "prefetches", "prefetch-misses" } };
	u8 cache = config, operation = config >> 8, missed = config >> 16;

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(operations) || missed > 1)
		return false;
	g_string_append_printf(name, "%s-%s", caches[cache], operations[operation][missed]);
	return true;
}

bool event_name__append_generic(GString *name, u32 type, u64 config)
{
	/* On hybrid CPUs the upper half of a hardware event's config names its PMU. */
	if (type == PERF_TYPE_HARDWARE && (u32)config < ARRAY_SIZE(hardware))
		return g_string_append(name, hardware[(u32)config]);
	if (type == PERF_TYPE_SOFTWARE && config < ARRAY_SIZE(software))
		return g_string_append(name, software[config]);
	return type == PERF_TYPE_HW_CACHE && append_cache_event(name, config);
}

static void append_modifiers(GString *name, const struct perf_event_attr *attr)
{
	bool some_levels = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	/* perf excludes guests by default only if the event has no other modifier. */
	bool guests_unusual = attr->exclude_guest == (some_levels || attr->precise_ip);
	size_t bare = name->len;

	if (some_levels)
		g_string_append_printf(name, "%s%s%s", attr->exclude_kernel ? "" : "k",
				       attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	g_string_append_len(name, "ppp", attr->precise_ip);
	if (attr->exclude_host || guests_unusual)
		g_string_append_printf(name, "%s%s", attr->exclude_host ? "" : "H",
				       attr->exclude_guest ? "" : "G");
	if (name->len > bare)
		g_string_insert_c(name, bare, ':');
}

char *event_name__from_attr(const struct perf_event_attr *attr)
{
	GString *name = g_string_new(NULL);
	u64 config = attr->config;

	if (event_name__append_generic(name, attr->type, config))
		append_modifiers(name, attr);
	else if (attr->type == PERF_TYPE_RAW)
		g_string_printf(name, "raw 0x%" PRIx64, config);
	else if (attr->type == PERF_TYPE_TRACEPOINT)
		g_string_printf(name, "tracepoint-%" PRIu64, config);
	else
		g_string_printf(name, "pmu-%u/config=0x%" PRIx64 "/", attr->type, config);
	return g_string_free(name, FALSE);
}

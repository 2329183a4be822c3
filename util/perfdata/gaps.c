// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/gaps.h"

#include <math.h>

/* The samples may differ from the kernel's count by this share without a word. */
#define TOLERANCE 0.05

static const char *const record_names[NR_GAP_TOTALS] = {
	[TOTAL_LOST_TRACKING] = "perf-sf lost tracking",
	[TOTAL_PRIVILEGED] = "perf-sf privileged",
	[TOTAL_CPU_TIME] = "perf-sf cpu time",
	[TOTAL_CYCLES] = "perf-sf cycles",
	[TOTAL_SAMPLED] = "perf-sf sampled",
	[TOTAL_MARGIN] = "perf-sf margin",
	[TOTAL_WAITS] = "perf-sf waits",
	[TOTAL_UNWOKEN] = "perf-sf waits unwoken",
	[TOTAL_LOST_SWITCHES] = "perf-sf lost switches",
	[TOTAL_HEAP_LOST] = "perf-sf heap lost",
	[TOTAL_HEAP_UNHOOKED] = "perf-sf heap unhooked",
	[TOTAL_HEAP_PRIVATE] = "perf-sf heap private",
	[TOTAL_HEAP_UNPROBED] = "perf-sf heap unprobed",
	[TOTAL_SCRIPT_GAPS + SCRIPT_GAP_VERSION] = "perf-sf scripts version",
	[TOTAL_SCRIPT_GAPS + SCRIPT_GAP_NOT_READ] = "perf-sf scripts not read",
	[TOTAL_SCRIPT_GAPS + SCRIPT_GAP_NO_ACCESS] = "perf-sf scripts no access",
	[TOTAL_SCRIPT_GAPS + SCRIPT_GAP_NEEDS_BPF] = "perf-sf scripts need bpf",
	[TOTAL_SCRIPT_GAPS + SCRIPT_GAP_CHANGING] = "perf-sf scripts changing",
	[TOTAL_SCRIPT_GAPS + SCRIPT_GAP_TOO_MANY] = "perf-sf scripts too many",
	[TOTAL_SCRIPT_GAPS + SCRIPT_GAP_NO_HOST] = "perf-sf scripts no host",
	[TOTAL_SCRIPT_GAPS + SCRIPT_GAP_UPROBES] = "perf-sf scripts uprobes",
};

static const char *const script_causes[NR_SCRIPT_GAPS] = {
	[SCRIPT_GAP_VERSION] = "in a version of the interpreter that perf-sf does not know",
	[SCRIPT_GAP_NOT_READ] = "before the recorder had got to the thread",
	[SCRIPT_GAP_NO_ACCESS] =
		"in threads that may not be traced or that use SIGURG (root can read those with BPF)",
	[SCRIPT_GAP_NEEDS_BPF] = "in the kernel or for other events (root can read those with BPF)",
	[SCRIPT_GAP_CHANGING] = "while the interpreter was changing its frames",
	[SCRIPT_GAP_TOO_MANY] = "with more frames than a recording holds",
	[SCRIPT_GAP_NO_HOST] = "where the native stack does not show their place",
	[SCRIPT_GAP_UPROBES] =
		"from the uprobes of --heap, which cannot read them (start the program under record --heap)",
};

struct perf_record_header_event_type gaps__record(enum gap_total total, u64 amount)
{
	struct perf_record_header_event_type record = {
		.header = { .type = PERF_RECORD_HEADER_EVENT_TYPE, .size = sizeof(record) },
		.event_type.event_id = amount,
	};

	g_strlcpy(record.event_type.name, record_names[total], sizeof(record.event_type.name));
	return record;
}

bool gaps__add_record(struct gaps *gaps, const union perf_event *raw)
{
	const struct perf_trace_event_type *body = &raw->event_type.event_type;

	if (raw->header.type != PERF_RECORD_HEADER_EVENT_TYPE ||
	    raw->header.size < sizeof(raw->event_type))
		return false;
	for (enum gap_total total = 0; total < NR_GAP_TOTALS; total++) {
		if (record_names[total] &&
		    !strncmp(body->name, record_names[total], sizeof(body->name))) {
			gaps->totals[total] += body->event_id;
			return true;
		}
	}
	return false;
}

const char *gap__name(enum gap gap)
{
	static const char *const names[NR_GAPS] = { "mappings",	     "processes", "cpu time",
						    "script frames", "wakers",	  "switches",
						    "allocations" };

	return names[gap];
}

static char *describe_mappings(const u64 *totals)
{
	if (totals[TOTAL_LOST_TRACKING])
		return g_strdup_printf(
			"%" PRIu64
			" records of mappings and threads were lost, so code has no names and is shown as " LOST_MAPPING_PATH
			" until its mappings were read again: enlarge the rings with -m",
			totals[TOTAL_LOST_TRACKING]);
	if (totals[TOTAL_LOST_MIXED])
		return g_strdup(
			"The lost records may include mappings, so code that was loaded meanwhile may have no name or a wrong one; where libraries had replaced each other, it is shown as " LOST_MAPPING_PATH);
	return NULL;
}

static char *describe_processes(u64 count)
{
	if (!count)
		return NULL;
	return g_strdup_printf(
		"%" PRIu64
		" process%s not sampled after executing a program that is setuid or setgid, has file capabilities, or is not readable: as root, record a cgroup with -G, or attach with -p once it runs",
		count, count == 1 ? " was" : "es were");
}

static char *describe_cpu_time(const u64 *totals)
{
	double counted = (double)(totals[TOTAL_CPU_TIME] ?: totals[TOTAL_CYCLES]);
	double missed = counted - (double)totals[TOTAL_SAMPLED];
	g_autofree char *amount = NULL;

	if (!counted || fabs(missed) <= MAX(TOLERANCE * counted, (double)totals[TOTAL_MARGIN]))
		return NULL;
	amount = totals[TOTAL_CPU_TIME] ? g_strdup_printf("%.2f s", counted / NSEC_PER_SEC) :
					  g_strdup_printf("%.0f cycles", counted);
	return g_strdup_printf(
		"The samples cover %.0f%% of the CPU time that the kernel counted (%s)%s",
		100 * (counted - missed) / counted, amount,
		missed > 0 ?
			": threads that run for only a few periods are under-counted; as root, record their cgroup with -G. A higher -F helps only as long as no samples are lost" :
			"");
}

static char *describe_scripts(const u64 *counts)
{
	GString *text = g_string_new(NULL);

	for (enum script_gap gap = SCRIPT_GAP_NONE + 1; gap < NR_SCRIPT_GAPS; gap++)
		if (counts[gap])
			g_string_append_printf(text, "%s %" PRIu64 " %s",
					       text->len ? ";" : "Samples without script frames:",
					       counts[gap], script_causes[gap]);
	return g_string_free(text, !text->len);
}

static char *describe_wakers(const u64 *totals)
{
	if (!totals[TOTAL_UNWOKEN])
		return NULL;
	return g_strdup_printf(
		"%" PRIu64 " of %" PRIu64
		" waits have no waker, so their time in the run queue counts as blocked%s",
		totals[TOTAL_UNWOKEN], totals[TOTAL_WAITS],
		totals[TOTAL_UNWOKEN] < totals[TOTAL_WAITS] ?
			"" :
			": wakers need root with BPF or tracefs. Without root, the stacks of waits under 10 ms need kernel.perf_event_paranoid=1");
}

static char *describe_switches(u64 count)
{
	if (!count)
		return NULL;
	return g_strdup_printf(
		"%" PRIu64
		" records of context switches were lost, so some time counts for the wrong state: enlarge the rings with -m",
		count);
}

static char *describe_heap(const u64 *totals)
{
	static const char *const causes[] = {
		"records that found the recorder behind, so figures are too low and blocks may seem to leak (raise the BYTES of --heap)",
		"programs that did not load the hooks: static, setuid, 32-bit, in a container, of another user, without LD_PRELOAD or under ulimit -v (as root, attach with -p)",
		"programs with a malloc() of their own (as root, attach with -p), or with PYTHONMALLOC or -X dev",
		"children of processes with uprobes (attach to those too)",
	};
	GString *text = g_string_new(NULL);

	for (enum gap_total total = TOTAL_HEAP_LOST; total <= TOTAL_HEAP_UNPROBED; total++)
		if (totals[total])
			g_string_append_printf(text, "%s %" PRIu64 " %s",
					       text->len ? "; and from" :
							   "Allocations are missing from",
					       totals[total], causes[total - TOTAL_HEAP_LOST]);
	return g_string_free(text, !text->len);
}

char *gaps__describe(const struct gaps *gaps, enum gap gap)
{
	switch (gap) {
	case GAP_MAPPINGS:
		return describe_mappings(gaps->totals);
	case GAP_PROCESSES:
		return describe_processes(gaps->totals[TOTAL_PRIVILEGED]);
	case GAP_CPU_TIME:
		return describe_cpu_time(gaps->totals);
	case GAP_SCRIPTS:
		return describe_scripts(gaps->totals + TOTAL_SCRIPT_GAPS);
	case GAP_WAKERS:
		return describe_wakers(gaps->totals);
	case GAP_SWITCHES:
		return describe_switches(gaps->totals[TOTAL_LOST_SWITCHES]);
	case GAP_HEAP:
		return describe_heap(gaps->totals);
	default:
		return NULL;
	}
}

void gaps__warn(const struct gaps *gaps, struct diag *diag)
{
	for (enum gap gap = 0; gap < NR_GAPS; gap++) {
		g_autofree char *text = gaps__describe(gaps, gap);

		if (text)
			diag__warn(diag, "%s", text);
	}
}

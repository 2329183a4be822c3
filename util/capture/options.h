/* SPDX-License-Identifier: GPL-2.0-only */
/* What to sample, in which targets, and for how long. See Documentation/perf-sf-record.md. */
#ifndef PERFSF_CAPTURE_OPTIONS_H
#define PERFSF_CAPTURE_OPTIONS_H

#include <stdio.h>
#include <time.h>

#include "util/base/clock.h"
#include "util/base/diag.h"
#include "util/chain/walk.h"
#include "util/event/spec.h"

#define DEFAULT_FREQUENCY 997
#define DEFAULT_HEAP_INTERVAL (512 << 10)
#define MAX_FREQUENCY UINT32_MAX

enum call_graph {
	CALL_GRAPH_SFRAME,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_FP,
	CALL_GRAPH_LBR,
	CALL_GRAPH_NONE,
	NR_CALL_GRAPHS
};

enum unwinder_choice {
	UNWINDER_AUTO,
	UNWINDER_BPF,
	UNWINDER_USER,
};

/* Sizes, counts and times are 0 if the user gave none. Times are in nanoseconds. */
struct capture_options {
	struct diag *diag;
	/* The events are described here once they are open, unless it is NULL. */
	FILE *log;

	struct event_specs specs;
	/* The filter of each event in @specs, or NULL if it has none. */
	VEC(char *) filters;
	u64 frequency, period;
	bool strict_frequency;
	bool off_cpu;
	/* The mean number of bytes between the allocations that are sampled. */
	u64 heap_interval;
	/* Keep the stacks that capture__restate_heap() needs. */
	bool restates_heap;
	bool user_only, kernel_only;

	enum call_graph call_graph;
	u32 stack_size;
	/* The limit on a chain that the kernel walks by frame pointers. */
	u16 max_frames;
	bool user_frames_only, kernel_frames_only;
	enum unwinder_choice unwinder;
	bool no_script_frames;
	/* PERF_SAMPLE_* and PERF_SAMPLE_BRANCH_* bits to add. */
	u64 sample_type, branch_type;
	bool thread_counts, switch_events;
	clockid_t clock;
	u64 ring_size;

	/* NULL if there is none. If there is another target, the command only sets the duration. */
	char **command;
	/* Send the command's standard output to standard error. */
	bool spare_stdout;
	VEC(pid_t) pids, tids;
	/* Also take the running descendants of @pids. */
	bool tree;
	bool all_cpus;
	const char *cpus, *cgroup;
	bool no_inherit;
	u64 delay, duration;

	/* Do not put build-ids into the records of mappings. */
	bool no_build_ids;
	bool no_command_lines;
};

static inline bool capture_options__attach(const struct capture_options *options)
{
	return options->pids.nr || options->tids.nr;
}

/* Whether the events are opened on CPUs, and not on threads. */
static inline bool capture_options__cpu_wide(const struct capture_options *options)
{
	return !capture_options__attach(options) &&
	       (options->all_cpus || options->cpus || options->cgroup);
}

/* Whether the command is the target. */
static inline bool capture_options__launch(const struct capture_options *options)
{
	return !capture_options__attach(options) && !capture_options__cpu_wide(options);
}

#endif

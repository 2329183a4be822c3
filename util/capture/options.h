/* SPDX-License-Identifier: GPL-2.0-only */
/* What to record, and where to put it: Documentation/perf-sf-record.md. */
#ifndef PERFSF_CAPTURE_OPTIONS_H
#define PERFSF_CAPTURE_OPTIONS_H

#include <time.h>

#include "util/base/diag.h"
#include "util/event/spec.h"

#define DEFAULT_FREQUENCY 997
#define MAX_FREQUENCY UINT32_MAX
#define MAX_STACK_COPY 65528
#define NSEC_PER_MSEC UINT64_C(1000000)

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

/* Sizes, counts and times are 0 where the user gave none. Times are in nanoseconds. */
struct record_options {
	struct diag *diag;
	/* For the file's header. */
	char **own_command_line;

	struct event_specs specs;
	/* By index in @specs; NULL for no filter. */
	VEC(char *) filters;
	u64 frequency, period;
	bool strict_frequency;
	bool off_cpu;
	bool user_only, kernel_only;

	enum call_graph call_graph;
	u32 stack_size;
	/* For frame pointers. */
	u16 max_frames;
	bool user_frames_only, kernel_frames_only;
	enum unwinder_choice unwinder;
	/* PERF_SAMPLE_* and PERF_SAMPLE_BRANCH_* bits to add. */
	u64 sample_type, branch_type;
	bool thread_counts, switch_events;
	clockid_t clock;
	u64 ring_size;

	/* NULL for none. With another target it only sets how long to record. */
	char **command;
	VEC(pid_t) pids, tids;
	bool all_cpus;
	const char *cpus, *cgroup;
	bool no_inherit;
	u64 delay, duration;

	/* "-" is standard output. */
	const char *output;
	int compression_level;
	bool no_build_ids, no_cache, all_build_ids;
	struct {
		bool on_signal;
		u64 size, time;
		u32 max_files;
	} rotation;
};

static inline bool record_options__attach(const struct record_options *options)
{
	return options->pids.nr || options->tids.nr;
}

/* Events belong to CPUs, and not to tasks. */
static inline bool record_options__cpu_wide(const struct record_options *options)
{
	return !record_options__attach(options) &&
	       (options->all_cpus || options->cpus || options->cgroup);
}

/* The command is the target. */
static inline bool record_options__launch(const struct record_options *options)
{
	return !record_options__attach(options) && !record_options__cpu_wide(options);
}

static inline bool record_options__rotate(const struct record_options *options)
{
	return options->rotation.on_signal || options->rotation.size || options->rotation.time;
}

static inline u64 clock__now(clockid_t clock)
{
	struct timespec now = {};

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

#endif

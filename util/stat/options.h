/* SPDX-License-Identifier: GPL-2.0-only */
/* What to count, and how to print it. See Documentation/perf-sf-stat.md. */
#ifndef PERFSF_STAT_OPTIONS_H
#define PERFSF_STAT_OPTIONS_H

#include <stdio.h>

#include "util/capture/options.h"

/* What one row of the output stands for. */
enum stat_split {
	SPLIT_NONE,
	SPLIT_THREAD,
	SPLIT_CPU,
	SPLIT_CORE,
	SPLIT_DIE,
	SPLIT_SOCKET,
};

struct stat_options {
	/* The events, filters, targets, command, delay and duration. Its cgroup is not used. */
	struct capture_options capture;
	/* The cgroup of each event in turn, or one for all. "" means none. It may be NULL. */
	char **cgroups;
	enum stat_split split;
	/* 0 repeats until a signal comes. */
	u32 runs;
	/* The interval is in nanoseconds. Each of these is 0 if the user gave none. */
	u64 interval, max_intervals;
	/* Shell commands for before and after each run, or NULL. */
	const char *before, *after;
	bool sync, no_scale;

	FILE *out;
	/* The separator of CSV, or NULL. */
	const char *separator;
	bool json, no_big_numbers, table, summary, verbose;
};

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The counts of a run, of several runs or of an interval: a cell for each event in each row. */
#ifndef PERFSF_STAT_COUNTS_H
#define PERFSF_STAT_COUNTS_H

#include "util/event/counting.h"
#include "util/stat/options.h"

/* The mean and spread of some values, by Welford's method. Zeroed is empty. */
struct series {
	double count, mean, squares;
};

/* The standard error of the mean. */
double series__error(const struct series *series);

/* These events are measured without a counter. */
enum tool_event {
	TOOL_NONE,
	TOOL_DURATION,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
	NR_TOOL_EVENTS
};

struct stat_event {
	const struct event_spec *spec;
	char *unit;
	/* A count is multiplied by this to give @unit. */
	double scale;
	/* NULL unless some event has a cgroup. */
	const char *cgroup;
	enum tool_event tool;
	/* The PMUs of one kind, such as memory controllers, add up in the first one's event. */
	u32 shown_as;
	bool is_unsupported, fell_back_to_user;
};

struct stat_row {
	/* Such as "CPU3", "S0-D0-C1" or "make-1234". It is empty for the only row. */
	char *label;
	u32 nr_places;
};

struct stat_cell {
	/* The value is scaled up to the whole time that the event was enabled. */
	struct series value, enabled, running;
};

struct counts {
	const struct stat_options *options;
	VEC(struct stat_event) events;
	VEC(struct stat_row) rows;
	VEC(struct counter_place) places;
	VEC(u32) row_of_place;
	VEC(int) cgroup_fds;

	VEC(struct stat_cell) cells;
	/* In nanoseconds. Only TOOL_DURATION is known unless a command is the target. */
	struct series times[NR_TOOL_EVENTS];
	/* The duration of each run. */
	VEC(u64) durations;
};

/* Spells the tool events in the argument of -e so that event_specs__parse() takes them. */
char *counts__spell_tool_events(const char *text);
/* The events that perf counts without -e, and those that @detail times -d adds. Free them. */
char *counts__default_events(bool on_cpus);
const char *counts__detailed_events(unsigned int detail);

struct counts *counts__new(const struct stat_options *options, GError **err);
void counts__free(struct counts *counts);
DEFINE_AUTO(counts)

/* Finds the rows, and the threads or CPUs that count for each. @command is the workload's pid. */
bool counts__find_places(struct counts *counts, pid_t command, GError **err);

static inline struct stat_cell *counts__cell(const struct counts *counts, u32 row, u32 event)
{
	return &counts->cells.at[(size_t)row * counts->events.nr + event];
}

/* What the counters and the clocks showed at one moment. Zeroed is the start. */
struct stat_reading {
	VEC(struct event_count) cells;
	u64 times[NR_TOOL_EVENTS];
};

/* Fills in the cells of @reading. Its times are the caller's to set. */
bool counts__read(struct counts *counts, const struct counting *counting,
		  struct stat_reading *reading, GError **err);
/* Adds what happened from @from to @to as one more run. */
bool counts__add(struct counts *counts, const struct stat_reading *from,
		 const struct stat_reading *to, GError **err);
void counts__clear(struct counts *counts);

#endif

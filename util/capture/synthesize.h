/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes records for what existed before a recording began: the kernel, threads and mappings. */
#ifndef PERFSF_CAPTURE_SYNTHESIZE_H
#define PERFSF_CAPTURE_SYNTHESIZE_H

#include "util/object/object.h"
#include "util/perfdata/record.h"
#include "util/process/machine.h"

/* Takes a record that has no sample_id_all fields, and is valid only during the call. */
typedef bool record_sink(void *context, const struct record *record, GError **err);

struct synthesizer {
	record_sink *sink;
	void *context;
	/* This set gives the build-ids of files. If it is NULL, they are left out. */
	struct object_set *objects;
	/* Also describe the mappings that are not executable. */
	bool data_mappings;
	bool command_lines;
	u64 time;
};

/* Describes the kernel and its modules, unless their addresses are hidden from the user. */
bool synthesize__kernel(const struct synthesizer *to, GError **err);
bool synthesize__name(const struct synthesizer *to, pid_t pid, pid_t tid, const char *name,
		      GError **err);
/* Says that the process may run another program from now on. */
bool synthesize__exec(const struct synthesizer *to, pid_t pid, GError **err);
bool synthesize__exit(const struct synthesizer *to, pid_t pid, pid_t tid, GError **err);
/* Gives the sink a COMM, MMAP2 or EXIT record that was made earlier. */
bool synthesize__record(const struct synthesizer *to, const union perf_event *raw, GError **err);
/* Hides all the mappings of a process. */
bool synthesize__lost_mappings(const struct synthesizer *to, pid_t pid, GError **err);
/* Describes only the mappings of a process from /proc. */
bool synthesize__mappings(const struct synthesizer *to, pid_t pid, GError **err);
/* Describes a process from /proc. One that has gone or may not be read gives no records. */
bool synthesize__process(const struct synthesizer *to, pid_t pid, GError **err);
/* Describes the threads and user mappings that @machine holds. */
bool synthesize__machine(const struct synthesizer *to, struct machine *machine, GError **err);

#endif

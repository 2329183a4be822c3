/* SPDX-License-Identifier: GPL-2.0-only */
/* Fills a profile's tables of processes and command lines from the records of a stream. */
#ifndef PERFSF_IMPORT_PERF_PROCESSES_H
#define PERFSF_IMPORT_PERF_PROCESSES_H

#include "util/profile/profile.h"
#include "util/stream/resolver.h"

/* Start with zeros and @profile. */
struct process_reader {
	struct profile *profile;

	/* Private. */
	INTERN(struct process_by_pid {
		s32 pid;
		/* This is the newest process with that pid. */
		u32 process;
		/* It ran before the recording, and has the parent with this pid. */
		s32 parent_pid;
		bool has_command_line;
		u64 executed_at;
	})
	by_pid;
};

void process_reader__release(struct process_reader *reader);
/* Takes each record that is not a sample. */
void process_reader__follow(struct process_reader *reader, const struct resolved *resolved);
/* Adds @cpu_time to the sample's process, and returns the index of its command line. */
u32 process_reader__charge(struct process_reader *reader, const struct resolved *resolved,
			   u64 cpu_time);
/* Links the processes that ran before the recording to their parents. */
void process_reader__finish(struct process_reader *reader);

#endif

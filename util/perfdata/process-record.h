/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording says of a process beyond the kernel's records. */
#ifndef PERFSF_PERFDATA_PROCESS_RECORD_H
#define PERFSF_PERFDATA_PROCESS_RECORD_H

#include "util/perfdata/record.h"

#define MAX_COMMAND_LINE 32768
#define STATUS_UNKNOWN (-1)

struct process_record {
	/* This is when it was read. */
	u64 time;
	/* The parent is 0 if it is not known. */
	s32 pid, parent;
	/* This is the status as wait() gives it. */
	s32 status;
	/* Its words have spaces between them. It is empty if it is not known. */
	const char *command_line;
};

/* Returns a record, to be freed with g_free(). */
union perf_event *process_record__encode(const struct process_record *process);
/* Returns false if @raw is no such record. The command line points into it. */
bool process_record__decode(struct process_record *process, const union perf_event *raw);

#endif

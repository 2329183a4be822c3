/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the walk of script-walk.h in user space, on a thread that is stopped or blocked. */
#ifndef PERFSF_RUNTIME_SCRIPT_READER_H
#define PERFSF_RUNTIME_SCRIPT_READER_H

#include <sys/types.h>

#include "util/base/vec.h"
#include "util/runtime/script-report.h"

/* A sample's reports, one after another. */
typedef VEC(u8) report_list;

/* The memory that a thread's last walk read. Its next one fetches that in one system call. */
typedef VEC(u64) read_history;

struct script_reader;

struct script_reader *script_reader__new(void);
void script_reader__free(struct script_reader *reader);

/* Appends the reports of new codes and of the walk. Returns the number of calls. */
u32 script_reader__read(struct script_reader *reader, pid_t tid,
			const struct interpreter_layout *layout,
			const struct script_registers *registers, read_history *history,
			report_list *reports);
/* Makes the next walk that meets this code report it again. Any thread may call this. */
void script_reader__forget(struct script_reader *reader, u64 code);

/* Appends a report of @size bytes, with its header. Returns its start, or NULL without memory. */
void *report_list__add(report_list *reports, const void *report, u32 size);

#endif

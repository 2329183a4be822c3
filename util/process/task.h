/* SPDX-License-Identifier: GPL-2.0-only */
/* The name, family and state of a running thread or process, from /proc. */
#ifndef PERFSF_PROCESS_TASK_H
#define PERFSF_PROCESS_TASK_H

#include <sys/types.h>

#include "util/base/types.h"

/* The process of a thread, or 0 if the thread has gone. */
pid_t task__process(pid_t tid);

struct task_status {
	/* A task that has begun to exit is not alive, but exists until it has been reaped. */
	bool exists, is_alive, is_zombie;
	pid_t parent;
	u32 nr_threads;
	/* When it was forked, in clock ticks since boot, and the address of its first stack. */
	u64 start_ticks, start_stack;
	/* Once it is not alive, this is its status as wait() would give it. */
	int exit_code;
	/* These are in nanoseconds, and include the children that it has waited for. */
	u64 user_time, system_time;
};

/* The result is zeroed if the process has gone. */
struct task_status task__status(pid_t pid);
/* The name of a thread, or NULL if it has gone. Free it with g_free(). */
char *task__name(pid_t tid);
/* The same for a process's arguments, joined by spaces. An exec sets them up late. */
char *task__command_line(pid_t pid);

#endif

// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/privileged.h"

#include <sys/xattr.h>

#include "util/process/task.h"

/* This leaves ample time for the record of an ordinary exec. */
#define MAX_EXEC_DELAY (2 * NSEC_PER_SEC)

bool program__is_privileged(const char *path, struct stat *status)
{
	return !stat(path, status) && ((status->st_mode & (S_ISUID | S_ISGID)) ||
				       getxattr(path, "security.capability", NULL, 0) > 0);
}

void privilege_watch__release(struct privilege_watch *watch)
{
	vec__for_each(process, &watch->silent)
		g_free(process->name);
	vec__release(&watch->silent);
}

bool privilege_watch__expect(struct privilege_watch *watch, pid_t pid, const char *name)
{
	if (!vec__reserve(&watch->silent, watch->silent.nr + 1))
		return false;
	watch->silent.at[watch->silent.nr++] =
		(struct silent_process){ pid, clock__now(watch->options->clock), g_strdup(name) };
	return true;
}

static void remove_at(struct privilege_watch *watch, u32 index)
{
	g_free(watch->silent.at[index].name);
	watch->silent.at[index] = watch->silent.at[--watch->silent.nr];
}

bool privilege_watch__follow(struct privilege_watch *watch, const struct record *record)
{
	const union perf_event *raw = record->raw;
	bool is_exit = raw->header.type == PERF_RECORD_EXIT;
	pid_t tid = (pid_t)(raw->header.type == PERF_RECORD_COMM ? raw->comm.tid : raw->fork.tid);

	if (!is_exit && raw->header.type != PERF_RECORD_COMM &&
	    raw->header.type != PERF_RECORD_FORK)
		return true;
	for (u32 i = watch->silent.nr; i--;)
		if (watch->silent.at[i].pid == tid)
			remove_at(watch, i);
	/* Events on CPUs are not closed, and go on sampling such a program. */
	if (!is_exit || tid != (pid_t)raw->fork.pid || capture_options__cpu_wide(watch->options) ||
	    !task__status(tid).is_alive)
		return true;
	return privilege_watch__expect(watch, tid, NULL);
}

static void report(struct privilege_watch *watch, const struct silent_process *process)
{
	/* A lost record may be the one that would have shown an ordinary exec. */
	if (watch->lost_until && process->time < watch->lost_until + MAX_EXEC_DELAY)
		return;
	watch->stats->gaps.totals[TOTAL_PRIVILEGED]++;
	if (process->name)
		diag__warn(
			watch->options->diag,
			"the kernel does not let %s be sampled: it is setuid, or otherwise privileged",
			process->name);
}

void privilege_watch__tick(struct privilege_watch *watch, u64 now)
{
	for (u32 i = watch->silent.nr; i--;) {
		struct silent_process *process = &watch->silent.at[i];

		/* The process gets its new name a moment after the record of its exit. */
		if (!process->name && now > process->time + NSEC_PER_MSEC)
			process->name = task__name(process->pid);
		if (now < process->time + MAX_EXEC_DELAY)
			continue;
		report(watch, process);
		remove_at(watch, i);
	}
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/stat/uncounted.h"

#include <errno.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/capture/privileged.h"
#include "util/process/proc.h"
#include "util/process/task.h"

#define SHORTEST_PAUSE (50 * NSEC_PER_MSEC)
/* A pause is this many times the CPU time of a look, which grows with the number of processes. */
#define PAUSE_PER_LOOK 100

/* One warning is enough to say that the counts are too low. */
static void report(struct uncounted_watch *watch, const char *name)
{
	diag__warn(
		watch->target->diag,
		"the kernel does not count for %s, which is setuid or otherwise privileged; count it as root",
		name);
	watch->due = 0;
}

void uncounted_watch__init(struct uncounted_watch *watch, const struct capture_options *target)
{
	g_autofree char *path = NULL;
	struct stat status;

	*watch = (struct uncounted_watch){ target };
	if (!capture_options__launch(target) || !geteuid())
		return;
	watch->due = clock__now(CLOCK_MONOTONIC) + SHORTEST_PAUSE;
	path = g_find_program_in_path(target->command[0]);
	if (path && program__is_privileged(path, &status) && status.st_uid != geteuid())
		report(watch, path);
}

static bool differs_from_us(pid_t pid, const char *field)
{
	g_autofree char *theirs = proc__status(pid, field), *ours = proc__status(getpid(), field);

	return theirs && ours && strcmp(theirs, ours) != 0;
}

/*
 * Either sign alone proves nothing. A process may close itself to us with prctl(), or get other ids
 * in a user namespace, and still be counted.
 */
static bool has_gained_privileges(pid_t pid)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
	char first;

	return readlink(link, &first, 1) < 0 && errno == EACCES &&
	       (differs_from_us(pid, "Uid") || differs_from_us(pid, "Gid") ||
		differs_from_us(pid, "CapPrm"));
}

static char *find_privileged(const struct capture_options *target, pid_t command)
{
	AUTO_PID_SET family = {};

	if (!pid_set__add(&family, command) ||
	    (!target->no_inherit && !target__add_descendants(&family, NULL)))
		return NULL;
	vec__for_each(pid, &family.ids)
		if (has_gained_privileges(*pid))
			return task__name(*pid);
	return NULL;
}

u64 uncounted_watch__look(struct uncounted_watch *watch, pid_t command)
{
	u64 now = clock__now(CLOCK_MONOTONIC), spent, pause;
	g_autofree char *name = NULL;

	if (!watch->due)
		return UINT64_MAX;
	if (now < watch->due)
		return watch->due - now;
	spent = clock__now(CLOCK_THREAD_CPUTIME_ID);
	name = find_privileged(watch->target, command);
	spent = clock__now(CLOCK_THREAD_CPUTIME_ID) - spent;
	pause = MAX(SHORTEST_PAUSE, PAUSE_PER_LOOK * spent);
	watch->due = now + pause;
	if (name)
		report(watch, name);
	return pause;
}

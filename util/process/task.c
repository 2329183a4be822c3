// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/task.h"

#include "util/base/clock.h"
#include "util/process/proc.h"

pid_t task__process(pid_t tid)
{
	g_autofree char *number = proc__status(tid, "Tgid");

	return (pid_t)g_ascii_strtoll(number ?: "", NULL, 10);
}

char *task__name(pid_t tid)
{
	gsize length;
	char *name = proc__read(tid, "comm", &length);

	if (name && length)
		name[length - 1] = '\0';
	return name;
}

char *task__command_line(pid_t pid)
{
	gsize size = 0;
	char *words = proc__read(pid, "cmdline", &size);

	for (gsize i = 0; words && i < size; i++)
		if (!words[i])
			words[i] = ' ';
	return words ? g_strchomp(words) : NULL;
}

/* The fields of /proc/PID/stat, counted from the end of the name. */
enum {
	STAT_PARENT = 2,
	STAT_FLAGS = 7,
	STAT_USER = 12,
	STAT_SYSTEM,
	STAT_CHILDREN_USER,
	STAT_CHILDREN_SYSTEM,
	STAT_THREADS = 18,
	STAT_START_TIME = 20,
	STAT_START_STACK = 26,
	STAT_EXIT_CODE = 50,
	NR_STAT_FIELDS
};

/* This is the kernel's PF_EXITING. */
#define TASK_EXITING 0x4

struct task_status task__status(pid_t pid)
{
	u64 fields[NR_STAT_FIELDS] = {}, tick = clock__proc_tick();
	g_autofree char *text = proc__read(pid, "stat", NULL);
	const char *name_end = text ? strrchr(text, ')') : NULL, *at = name_end;

	if (!name_end)
		return (struct task_status){};
	for (int i = 1; i < NR_STAT_FIELDS && (at = strchr(at + 1, ' ')); i++)
		fields[i] = g_ascii_strtoull(at, NULL, 10);
	return (struct task_status){
		/* The kernel gives no threads to a task that was reaped while it was read. */
		.exists = fields[STAT_THREADS],
		.is_alive = !(fields[STAT_FLAGS] & TASK_EXITING),
		.is_zombie = g_str_has_prefix(name_end, ") Z"),
		.parent = (pid_t)fields[STAT_PARENT],
		.nr_threads = fields[STAT_THREADS],
		.start_ticks = fields[STAT_START_TIME],
		.start_stack = fields[STAT_START_STACK],
		.exit_code = (int)fields[STAT_EXIT_CODE],
		.user_time = (fields[STAT_USER] + fields[STAT_CHILDREN_USER]) * tick,
		.system_time = (fields[STAT_SYSTEM] + fields[STAT_CHILDREN_SYSTEM]) * tick,
	};
}

// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/stock-perf.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "builtin/builtin.h"
#include "util/base/text.h"

/*
 * This holds "COMMAND:PATH:PATH:", with the programs that the command has been handed to. One of
 * them may be a copy of perf-sf, or a script that runs it, and must not be chosen again.
 */
#define TRIED_VARIABLE "PERF_SF_HANDED_TO"

bool stock_perf__has_command(const char *name)
{
	static const char *const commands[] = {
		"bench",    "c2c",	 "check", "daemon", "data", "ftrace", "iostat",
		"kallsyms", "kmem",	 "kvm",	  "kwork",  "lock", "mem",    "probe",
		"sched",    "timechart", "test",  "trace",  NULL,
	};

	return g_strv_contains(commands, name);
}

static bool is_another_program(const char *path)
{
	struct stat other, own;

	return !stat(path, &other) && S_ISREG(other.st_mode) && !access(path, X_OK) &&
	       (stat("/proc/self/exe", &own) || own.st_dev != other.st_dev ||
		own.st_ino != other.st_ino);
}

static char *find_perf(const char *tried)
{
	g_auto(GStrv) folders = g_strsplit(getenv("PATH") ?: "/usr/bin:/bin", ":", -1);

	for (char **folder = folders; *folder; folder++) {
		g_autofree char *path = g_build_filename(**folder ? *folder : ".", "perf", NULL);
		g_autofree char *entry = g_strconcat(":", path, ":", NULL);

		if (is_another_program(path) && !strstr(tried, entry))
			return g_steal_pointer(&path);
	}
	return NULL;
}

void stock_perf__run(const char *command, const char *feature, char *const *arguments)
{
	g_autofree char *start = g_strconcat(command, ":", NULL);
	g_autofree char *request = g_strjoin(" ", command, feature, NULL);
	g_autofree char *shown = text__printable(request);
	bool came_back = g_str_has_prefix(getenv(TRIED_VARIABLE) ?: "", start);
	const char *tried = came_back ? getenv(TRIED_VARIABLE) : start;
	g_autofree char *path = find_perf(tried);
	g_autofree char *now_tried = g_strconcat(tried, path, ":", NULL);
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autoptr(GError) err = NULL;

	if (!path)
		command__usage_error(
			"'%s' needs stock perf, and there is none in PATH: install it, on Debian from linux-perf",
			request);
	if (!came_back)
		fprintf(stderr, "perf-sf: handing '%s' to stock perf\n", shown);
	setenv(TRIED_VARIABLE, now_tried, true);
	g_strv_builder_add_many(words, path, command, NULL);
	g_strv_builder_addv(words, (const char **)arguments);
	execv(path, g_strv_builder_end(words));
	fail_errno(&err, "cannot run %s", path);
	_Exit(command__fail(err));
}

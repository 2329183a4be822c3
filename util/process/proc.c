// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/proc.h"

#include <string.h>

char *proc__read(pid_t pid, const char *name, gsize *size)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	char *text = NULL;

	g_file_get_contents(path, &text, size, NULL);
	return g_steal_pointer(&text);
}

char *proc__status(pid_t pid, const char *field)
{
	g_autofree char *status = proc__read(pid, "status", NULL);
	g_autofree char *key = g_strconcat("\n", field, ":", NULL);
	const char *value = status ? strstr(status, key) : NULL;

	return value ? g_strndup(value + strlen(key), strcspn(value + strlen(key), "\n")) : NULL;
}

static bool lists(pid_t pid, const char *field, u64 id)
{
	g_autofree char *ids = proc__status(pid, field);
	g_autofree char *word = g_strdup_printf("%" PRIu64, id);
	g_auto(GStrv) words = g_strsplit_set(ids ?: "", " \t", 0);

	return g_strv_contains((const char *const *)words, word);
}

bool proc__may_read(pid_t pid, const struct stat *file)
{
	return (file->st_mode & S_IROTH) || lists(pid, "Uid", file->st_uid) ||
	       lists(pid, "Uid", 0) ||
	       ((file->st_mode & S_IRGRP) &&
		(lists(pid, "Gid", file->st_gid) || lists(pid, "Groups", file->st_gid)));
}

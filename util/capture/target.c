// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/target.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>

static GArray *numbers_in(const char *folder)
{
	GArray *numbers = g_array_new(false, false, sizeof(pid_t));
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		pid_t number = (pid_t)g_ascii_strtoll(name, NULL, 10);

		if (number > 0)
			g_array_append_val(numbers, number);
	}
	return numbers;
}

GArray *target__threads_of(pid_t pid)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);

	return numbers_in(folder);
}

pid_t target__process_of(pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", tid);
	g_autofree char *status = NULL;
	const char *field;

	if (!g_file_get_contents(path, &status, NULL, NULL))
		return 0;
	field = strstr(status, "\nTgid:");
	return field ? (pid_t)g_ascii_strtoll(field + strlen("\nTgid:"), NULL, 10) : 0;
}

char *target__name_of(pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/comm", tid);
	char *name = NULL;
	gsize length;

	if (g_file_get_contents(path, &name, &length, NULL) && length)
		name[length - 1] = '\0';
	return name;
}

bool target__check(const struct capture_options *options, GError **err)
{
	vec__for_each(pid, &options->pids)
		if (!target__process_of(*pid))
			return fail(err, "there is no process %d", *pid);
	vec__for_each(tid, &options->tids)
		if (!target__process_of(*tid))
			return fail(err, "there is no thread %d", *tid);
	return true;
}

static void add_process_of(GArray *pids, pid_t tid)
{
	pid_t pid = target__process_of(tid);

	for (guint i = 0; i < pids->len; i++)
		if (g_array_index(pids, pid_t, i) == pid)
			return;
	if (pid)
		g_array_append_val(pids, pid);
}

/* The perf_event controller is in the unified hierarchy, unless an older one has claimed it. */
static char *cgroup_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *root = NULL, text[4096];
	struct mntent mount;

	while (mounts && getmntent_r(mounts, &mount, text, sizeof(text))) {
		if (!strcmp(mount.mnt_type, "cgroup") && hasmntopt(&mount, "perf_event"))
			g_clear_pointer(&root, g_free);
		else if (strcmp(mount.mnt_type, "cgroup2") != 0)
			continue;
		root = root ?: g_strdup(mount.mnt_dir);
	}
	if (mounts)
		endmntent(mounts);
	return root;
}

static char *cgroup_folder(const char *name)
{
	g_autofree char *root = cgroup_root();

	if (!root)
		return NULL;
	return g_str_has_prefix(name, root) ? g_strdup(name) : g_build_filename(root, name, NULL);
}

int target__open_cgroup(const char *name, GError **err)
{
	g_autofree char *path = cgroup_folder(name);
	int fd = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (!path)
		fail(err, "no cgroup file system is mounted");
	else if (fd < 0)
		fail_errno(err, "cannot open the cgroup %s", path);
	return fd;
}

/* Those of the cgroups below it too. */
static void add_members(GArray *pids, const char *folder)
{
	g_autofree char *list = g_build_filename(folder, "cgroup.procs", NULL);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	g_autofree char *text = NULL;

	if (!dir || !g_file_get_contents(list, &text, NULL, NULL))
		return;
	for (char *at = text; g_ascii_isdigit(*at); at += *at == '\n')
		g_array_append_vals(pids, &(pid_t){ (pid_t)g_ascii_strtoll(at, &at, 10) }, 1);
	for (const char *name; (name = g_dir_read_name(dir));) {
		g_autofree char *child = g_build_filename(folder, name, NULL);

		add_members(pids, child);
	}
}

GArray *target__processes(const struct capture_options *options)
{
	g_autofree char *cgroup = options->cgroup ? cgroup_folder(options->cgroup) : NULL;
	GArray *pids;

	if (capture_options__cpu_wide(options) && !options->cgroup)
		return numbers_in("/proc");
	pids = g_array_new(false, false, sizeof(pid_t));
	if (cgroup)
		add_members(pids, cgroup);
	vec__for_each(pid, &options->pids)
		add_process_of(pids, *pid);
	vec__for_each(tid, &options->tids)
		add_process_of(pids, *tid);
	return pids;
}

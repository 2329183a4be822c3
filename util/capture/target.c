// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/target.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <unistd.h>

#include "util/process/task.h"

static bool add_numbers_in(struct pid_set *set, const char *folder, GError **err)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(GDir) dir = g_dir_open(folder, 0, &failure);

	if (g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_MFILE) ||
	    g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NFILE))
		return fail(err, "cannot list %s: too many open files; raise ulimit -Hn", folder);
	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		pid_t number = (pid_t)g_ascii_strtoll(name, NULL, 10);

		if (number > 0 && !pid_set__add(set, number))
			return fail_memory(err);
	}
	return true;
}

bool target__add_threads(struct pid_set *tids, pid_t pid, GError **err)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);

	return add_numbers_in(tids, folder, err);
}

bool target__add_descriptors(struct pid_set *numbers, GError **err)
{
	return add_numbers_in(numbers, "/proc/self/fd", err);
}

bool target__add_descendants(struct pid_set *pids, GError **err)
{
	AUTO_PID_SET all = {};
	g_autofree pid_t *parents = NULL;

	if (!add_numbers_in(&all, "/proc", err))
		return false;
	parents = calloc(all.ids.nr + 1, sizeof(*parents));
	if (!parents)
		return fail_memory(err);
	/* The recorder may descend from its target, as from a shell. */
	for (u32 i = 0; i < all.ids.nr; i++)
		parents[i] = all.ids.at[i] == getpid() ? 0 : task__status(all.ids.at[i]).parent;
	/* A child can have a lower number than its parent, so one pass is not always enough. */
	for (u32 known = 0; known != pids->ids.nr;) {
		known = pids->ids.nr;
		for (u32 i = 0; i < all.ids.nr; i++)
			if (pid_set__has(pids, parents[i]) && !pid_set__add(pids, all.ids.at[i]))
				return fail_memory(err);
	}
	return true;
}

bool target__check(const struct capture_options *options, GError **err)
{
	vec__for_each(pid, &options->pids)
		if (!task__process(*pid))
			return fail(err, "there is no process %d", *pid);
	vec__for_each(tid, &options->tids)
		if (!task__process(*tid))
			return fail(err, "there is no thread %d", *tid);
	return true;
}

static bool add_process_of(struct pid_set *pids, pid_t tid, GError **err)
{
	pid_t pid = task__process(tid);

	return !pid || pid_set__add(pids, pid) || fail_memory(err);
}

/* The perf_event controller is in the cgroup2 hierarchy, unless a version 1 mount has it. */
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
		fail(err,
		     "no cgroup file system is mounted, and -G needs one: mount cgroup2, or use --tree");
	else if (fd < 0)
		fail_errno(err, "cannot open the cgroup %s", path);
	return fd;
}

/* Adds the processes of a cgroup, and of the cgroups below it. */
static bool add_members(struct pid_set *pids, const char *folder, GError **err)
{
	g_autofree char *list = g_build_filename(folder, "cgroup.procs", NULL);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	g_autofree char *text = NULL;

	if (!dir || !g_file_get_contents(list, &text, NULL, NULL))
		return true;
	for (char *at = text; g_ascii_isdigit(*at); at += *at == '\n')
		if (!pid_set__add(pids, (pid_t)g_ascii_strtoll(at, &at, 10)))
			return fail_memory(err);
	for (const char *name; (name = g_dir_read_name(dir));) {
		g_autofree char *child = g_build_filename(folder, name, NULL);

		if (!add_members(pids, child, err))
			return false;
	}
	return true;
}

bool target__add_named(struct pid_set *pids, const struct capture_options *options, GError **err)
{
	vec__for_each(pid, &options->pids)
		if (!add_process_of(pids, *pid, err))
			return false;
	return !options->tree || target__add_descendants(pids, err);
}

bool target__add_processes(struct pid_set *pids, const struct capture_options *options,
			   GError **err)
{
	g_autofree char *cgroup = options->cgroup ? cgroup_folder(options->cgroup) : NULL;

	if (capture_options__cpu_wide(options) && !options->cgroup)
		return add_numbers_in(pids, "/proc", err);
	if ((cgroup && !add_members(pids, cgroup, err)) || !target__add_named(pids, options, err))
		return false;
	vec__for_each(tid, &options->tids)
		if (!add_process_of(pids, *tid, err))
			return false;
	return true;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Finds the map file and the jitdump that a process wrote about its generated code. */
#include <fcntl.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/object/internal.h"

/* This stays well below the usual limit on open files, because the rings need descriptors too. */
#define MAX_HELD_DIRECTORIES 128

bool jit__is_dump_path(const char *path)
{
	return g_str_has_prefix(text__base_name(path), "jit-") && g_str_has_suffix(path, ".dump");
}

char *jit__map_path(s32 pid)
{
	return g_strdup_printf("/tmp/perf-%d.map", pid);
}

/* The last number of the NSpid line is the pid in the innermost namespace. */
static s32 own_pid_of(s32 pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", pid), *status = NULL;
	char *line;

	if (!g_file_get_contents(path, &status, NULL, NULL) ||
	    !(line = strstr(status, "\nNSpid:\t")))
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	return strtol(strrchr(line, '\t'), NULL, 10);
}

/* Opens @directory as @pid sees it. Returns -1 on failure, or if we see the same directory. */
static int hold_directory(struct object_set *set, s32 pid, const char *directory)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/root%s", pid, directory);
	struct stat theirs, ours;

	if (set->held_directories == MAX_HELD_DIRECTORIES || stat(path, &theirs) ||
	    (!stat(directory, &ours) && ours.st_dev == theirs.st_dev &&
	     ours.st_ino == theirs.st_ino))
		return -1;
	set->held_directories++;
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static void update_process(struct object_set *set, struct jit_process *process,
			   const char *dump_path)
{
	if (set->facts.live && !process->own_pid) {
		process->own_pid = own_pid_of(process->pid);
		process->map_directory = hold_directory(set, process->pid, "/tmp");
	}
	if (dump_path && !process->dump_path) {
		g_autofree char *directory = g_path_get_dirname(dump_path);

		process->dump_path = dump_path;
		if (set->facts.live)
			process->dump_directory = hold_directory(set, process->pid, directory);
	}
}

static struct jit_process unknown_process(s32 pid)
{
	return (struct jit_process){ .pid = pid, .map_directory = -1, .dump_directory = -1 };
}

bool jit__note_process(struct object_set *set, s32 pid, const char *dump_path)
{
	struct jit_process process = unknown_process(pid);
	u32 index;

	pthread_mutex_lock(&set->lock);
	index = intern_by(&set->jit_processes, own_pid, &process);
	if (index != NO_ID)
		update_process(set, &set->jit_processes.at[index], dump_path);
	pthread_mutex_unlock(&set->lock);
	return index != NO_ID;
}

void jit__release(struct object_set *set)
{
	vec__for_each(process, &set->jit_processes) {
		if (process->map_directory >= 0)
			close(process->map_directory);
		if (process->dump_directory >= 0)
			close(process->dump_directory);
	}
	intern__release(&set->jit_processes);
}

/* Anyone may write to /tmp, so check the owner of a link as well as that of its target. */
static bool open_trusted(struct object_set *set, int directory, const char *name,
			 struct found_file *found)
{
	g_autofree char *path = directory < 0 ? g_strconcat(set->options.symfs ?: "", name, NULL) :
						g_strdup_printf("/proc/self/fd/%d/%s", directory,
								text__base_name(name));
	struct stat link;

	if (!lstat(path, &link) && object_set__trusts(set, name, &link) &&
	    found_file__open(found, path) && object_set__trusts(set, name, &found->status))
		return true;
	found_file__release(found);
	return false;
}

bool jit__open_map(struct object_set *set, const struct jit_process *process,
		   struct found_file *found)
{
	g_autofree char *path = jit__map_path(process->own_pid ?: process->pid);

	return open_trusted(set, process->map_directory, path, found);
}

bool jit__open_dump(struct object_set *set, const struct jit_process *process,
		    struct found_file *found)
{
	return process->dump_path &&
	       open_trusted(set, process->dump_directory, process->dump_path, found);
}

static struct jit_process process_of(struct object_state *state)
{
	struct jit_process process = unknown_process(state->described.pid);
	struct object_set *set = state->set;
	u32 index;

	pthread_mutex_lock(&set->lock);
	index = intern__find_by(&set->jit_processes, own_pid, &process);
	if (index != NO_ID)
		process = set->jit_processes.at[index];
	pthread_mutex_unlock(&set->lock);
	return process;
}

const char *jit__dump_path(struct object_state *state)
{
	return process_of(state).dump_path;
}

struct build_id jit__file_id(const struct object_state *state, const char *path)
{
	struct build_id id = object_set__header_build_id(state->set, path);

	return id.size ? id : object__inode_id(state);
}

/*
 * Returns true if the search should end here. The files in /tmp are named by pid, so they must not
 * be used for a recording from another machine.
 */
static bool find_stored(struct object_state *state, const char *path, const char *kind,
			struct found_file *found)
{
	struct object_set *set = state->set;
	struct build_id id = jit__file_id(state, path);

	return object_set__find_stored(set, &id, kind, found) || set->archive ||
	       (!set->options.symfs && set->facts.kernel_release &&
		!object_set__is_of_running_kernel(set));
}

static void find_map(struct object_state *state)
{
	struct jit_process process = process_of(state);

	if (!find_stored(state, state->object.path, "jitmap", &state->names))
		jit__open_map(state->set, &process, &state->names);
}

static void find_dump(struct object_state *state)
{
	struct jit_process process = process_of(state);

	if (process.dump_path &&
	    !find_stored(state, process.dump_path, "jitdump", &state->jit_dump))
		jit__open_dump(state->set, &process, &state->jit_dump);
}

struct bytes object__jit_map(struct object *object)
{
	object__find_once(state_of(object), PART_JIT_MAP, find_map);
	return state_of(object)->names.bytes;
}

struct bytes object__jit_dump(struct object *object)
{
	object__find_once(state_of(object), PART_JIT_DUMP, find_dump);
	return state_of(object)->jit_dump.bytes;
}

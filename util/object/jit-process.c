// SPDX-License-Identifier: GPL-2.0-only
/* Follows a process with generated code: where it writes its files, and when it begins and ends. */
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/object/jit.h"
#include "util/process/proc.h"
#include "util/process/task.h"

#define MAX_LEFTOVERS 256
#define HASHED_END 4096

const char *const jit_kind_names[NR_JIT_KINDS] = { "jitmap", "jitdump" };

bool object_path__is_dump(const char *path)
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
	g_autofree char *numbers = proc__status(pid, "NSpid");
	const char *last = numbers ? strrchr(numbers, '\t') : NULL;

	return last ? (s32)strtol(last, NULL, 10) : pid;
}

struct process_marks process_marks__read(s32 pid)
{
	struct task_status status = task__status(pid);

	/* A zombie has no stack. */
	if (!status.exists || status.is_zombie)
		return (struct process_marks){};
	return (struct process_marks){ status.start_ticks ?: 1, status.start_stack };
}

u64 process_marks__fork_time(struct process_marks marks)
{
	return clock__epoch(CLOCK_BOOTTIME) + (marks.forked - 1) * clock__proc_tick();
}

bool jit_process__is_running(const struct object_state *state)
{
	const struct jit_process *process = state->jit;
	struct process_marks now = process_marks__read(state->described.pid);

	return (!process->end || process->end > process->identified_at) && now.forked &&
	       !memcmp(&now, &process->marks, sizeof(now));
}

bool jit_process__is_known_to_run(const struct object_state *state)
{
	return state->set->known_until > state->jit->identified_at &&
	       jit_process__is_running(state);
}

bool object_set__jit_still_runs(struct object_set *set, s32 pid, u64 start)
{
	const struct object_state *state = object_set__find_jit(set, pid, start);

	return state && jit_process__is_known_to_run(state);
}

/* Half of the descriptors are left for events, which may be opened later. */
static bool may_hold_directory(const struct object_set *set)
{
	struct rlimit limit;

	return !set->facts.live ||
	       (!getrlimit(RLIMIT_NOFILE, &limit) && set->held_directories < limit.rlim_cur / 2);
}

/*
 * Notes where @directory is for the process, if we see another one there. Without a descriptor of
 * it, its files can be reached only while the process runs.
 */
static void hold_directory(struct object_state *state, enum jit_kind kind, const char *directory,
			   struct stat *theirs)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/root%s", state->described.pid, directory);
	struct jit_process *process = state->jit;
	int fd = file__find(path);
	struct stat ours;
	bool is_foreign = fd >= 0 && !fstat(fd, theirs) &&
			  (stat(directory, &ours) || ours.st_dev != theirs->st_dev ||
			   ours.st_ino != theirs->st_ino);

	process->is_foreign[kind] |= is_foreign;
	if (is_foreign && may_hold_directory(state->set)) {
		process->directories[kind] = fd;
		state->set->held_directories += state->set->facts.live;
	} else if (fd >= 0) {
		close(fd);
	}
}

static void hold_dump_directory(struct object_state *state)
{
	g_autofree char *path = jit_process__path(state, JIT_DUMP);
	g_autofree char *directory = path ? g_path_get_dirname(path) : NULL;

	if (directory)
		hold_directory(state, JIT_DUMP, directory, &(struct stat){});
}

void jit_process__inspect(struct object_state *state)
{
	struct jit_process *process = state->jit;
	g_autofree char *folder = g_strdup_printf("/proc/%d", state->described.pid);
	struct stat tmp = {}, status;

	process->marks = process_marks__read(state->described.pid);
	process->identified_at = clock__now(state->set->facts.clock) + clock__proc_tick();
	if (!process->marks.forked)
		return;
	process->own_pid = own_pid_of(state->described.pid);
	process->user = stat(folder, &status) ? 0 : status.st_uid;
	hold_directory(state, JIT_MAP, "/tmp", &tmp);
	hold_dump_directory(state);
	process->tmp_device = tmp.st_dev;
	process->tmp_inode = tmp.st_ino;
	process->began = process->began ?: process_marks__fork_time(process->marks);
}

static bool have_one_map(const struct jit_process *a, const struct jit_process *b)
{
	return a->own_pid == b->own_pid && a->tmp_inode && a->tmp_inode == b->tmp_inode &&
	       a->tmp_device == b->tmp_device;
}

/* Containers that share a /tmp often have the same pids too. */
static void find_sharers(struct object_state *state)
{
	struct jit_process *process = state->jit;

	vec__for_each(key, &state->set->objects) {
		struct jit_process *other = key->state->jit;
		bool same_pid = key->state->described.pid == state->described.pid;

		if (!other || !(same_pid || have_one_map(process, other)))
			continue;
		if (same_pid || other->end)
			other->has_successor = process->has_predecessor = true;
		else
			other->shares_map = process->shares_map = true;
	}
}

bool jit_process__make(struct object_state *state)
{
	state->jit = malloc(sizeof(*state->jit));
	if (!state->jit)
		return false;
	*state->jit =
		(struct jit_process){ .own_pid = state->described.pid, .directories = { -1, -1 } };
	if (!state->set->facts.live)
		return true;
	state->jit->began = object_set__earliest_time(
		state->set, MAX(state->described.process_start, state->set->lost_until));
	/* A program whose records were lost may have written a file that does not seem older. */
	state->jit->has_predecessor =
		state->set->lost_until &&
		state->described.process_start < state->set->lost_until + FILE_TIME_LAG;
	jit_process__inspect(state);
	find_sharers(state);
	return true;
}

void jit_process__free(struct object_state *state)
{
	struct jit_process *process = state->jit;

	if (!process)
		return;
	for (enum jit_kind kind = 0; kind < NR_JIT_KINDS; kind++) {
		if (process->directories[kind] < 0)
			continue;
		close(process->directories[kind]);
		state->set->held_directories -= state->set->facts.live;
	}
	vec__for_each(source, &process->sources) {
		found_file__release(&source->file);
		found_file__release(&source->times_file);
	}
	vec__release(&process->sources);
	g_free(process->dump_path);
	free(process);
}

void jit_process__set_dump(struct object_state *state, const char *path)
{
	bool is_first;

	pthread_mutex_lock(&state->set->lock);
	is_first = !state->jit->dump_path;
	if (is_first)
		state->jit->dump_path = g_strdup(path);
	pthread_mutex_unlock(&state->set->lock);
	if (is_first && state->set->facts.live)
		hold_dump_directory(state);
}

char *jit_process__path(const struct object_state *state, enum jit_kind kind)
{
	char *path;

	if (kind == JIT_MAP)
		return jit__map_path(state->jit->own_pid);
	pthread_mutex_lock(&state->set->lock);
	path = g_strdup(state->jit->dump_path);
	pthread_mutex_unlock(&state->set->lock);
	return path;
}

/* Returns the path by which we reach the file that the process knows as @path. */
static char *reach(const struct object_state *state, enum jit_kind kind, const char *path)
{
	const struct jit_process *process = state->jit;

	if (!path)
		return NULL;
	if (process->directories[kind] >= 0)
		return g_strdup_printf("/proc/self/fd/%d/%s", process->directories[kind],
				       text__base_name(path));
	if (process->is_foreign[kind])
		return g_strdup_printf("/proc/%d/root%s", state->described.pid, path);
	return g_strconcat(state->set->options.symfs ?: "", path, NULL);
}

bool jit_process__stat(const struct object_state *state, enum jit_kind kind, struct stat *status)
{
	g_autofree char *name = jit_process__path(state, kind), *path = reach(state, kind, name);

	return path && !stat(path, status);
}

/* A process names its own code, so a recorder, which follows no link, may trust its user. */
static bool trusts(const struct object_state *state, const char *name, const struct stat *status)
{
	return (state->set->facts.live && status->st_uid == state->jit->user) ||
	       object_set__trusts(state->set, name, status);
}

/* Root in a container owns its links as our root does, and could point one at any file of ours. */
static bool may_follow_link(const struct object_state *state, enum jit_kind kind, const char *name)
{
	if (!state->set->facts.live && !state->jit->is_foreign[kind])
		return true;
	diag__warn(state->set->options.diag,
		   "%s is a symbolic link and is not used; have the program write the file itself",
		   name);
	return false;
}

/*
 * Anyone may write to /tmp, so check the owner of a link as well as that of its target. A file may
 * be replaced by a link between the check and the opening.
 */
bool jit_process__open(const struct object_state *state, enum jit_kind kind,
		       struct found_file *found)
{
	g_autofree char *name = jit_process__path(state, kind), *path = reach(state, kind, name);
	struct stat entry;

	if (path && !lstat(path, &entry) && trusts(state, name, &entry) &&
	    (!S_ISLNK(entry.st_mode) || may_follow_link(state, kind, name)) &&
	    object_set__open_file(state->set, found, path) &&
	    (S_ISLNK(entry.st_mode) ||
	     (entry.st_dev == found->status.st_dev && entry.st_ino == found->status.st_ino)) &&
	    trusts(state, name, &found->status))
		return true;
	found_file__release(found);
	return false;
}

/* Some file systems keep only whole seconds. */
bool jit__is_older(u64 modified, u64 time)
{
	return modified + (modified % NSEC_PER_SEC ? FILE_TIME_LAG : NSEC_PER_SEC) < time;
}

void jit_process__refuse(const struct object_state *state, enum jit_kind kind, const char *why)
{
	g_autofree char *path = jit_process__path(state, kind);

	diag__warn(state->set->options.diag, "%s %s, so it names no code of process %d%s",
		   path ?: "a jitdump", why, state->described.pid,
		   state->set->facts.live ? "" : "; -f overrides that");
}

/* In a small file the ends are the same bytes, whose hashes would cancel if mixed directly. */
static u64 hash_ends(const u8 *data, u64 size)
{
	u64 length = MIN(size, HASHED_END);

	if (!size)
		return 0;
	return hash__mix(hash__mix(size, hash__bytes(data, length)),
			 hash__bytes(data + size - length, length));
}

struct jit_version jit_version__of(const struct found_file *found)
{
	return (struct jit_version){ found->status.st_dev, found->status.st_ino, found->bytes.size,
				     nanoseconds(found->status.st_mtim),
				     hash_ends(found->bytes.data, found->bytes.size) };
}

bool jit_version__is_start_of(const struct jit_version *version, const struct found_file *found)
{
	return version->size && version->device == found->status.st_dev &&
	       version->inode == found->status.st_ino && version->size <= found->bytes.size &&
	       version->ends == hash_ends(found->bytes.data, version->size);
}

static void add_leftover(struct object_set *set, struct jit_version version, u64 before)
{
	if (!version.size)
		return;
	set->leftovers = set->leftovers ?: g_new0(struct jit_leftover, MAX_LEFTOVERS);
	set->leftovers[set->nr_leftovers++ % MAX_LEFTOVERS] =
		(struct jit_leftover){ version, before };
}

const struct jit_version *jit_process__leftover(const struct object_state *state,
						const struct found_file *found)
{
	const struct object_set *set = state->set;
	const struct jit_version *longest = NULL;

	for (u32 i = 0; i < MIN(set->nr_leftovers, MAX_LEFTOVERS); i++) {
		const struct jit_leftover *left = &set->leftovers[i];

		if (left->before <= state->described.process_start &&
		    (!longest || left->version.size > longest->size) &&
		    jit_version__is_start_of(&left->version, found))
			longest = &left->version;
	}
	return longest;
}

void object_set__note_time(struct object_set *set, u64 time)
{
	set->known_until = time;
}

void object_set__note_loss(struct object_set *set, u64 until)
{
	set->lost_until = MAX(set->lost_until, until);
}

void object_set__note_exec(struct object_set *set, s32 pid, u64 time)
{
	g_autofree char *map = NULL, *path = NULL;
	struct found_file found = {};

	if (!set->facts.live)
		return;
	map = jit__map_path(own_pid_of(pid));
	path = g_strdup_printf("/proc/%d/root%s", pid, map);
	if (found_file__open(&found, path) &&
	    jit__is_older(nanoseconds(found.status.st_mtim), object_set__earliest_time(set, time)))
		add_leftover(set, jit_version__of(&found), time);
	found_file__release(&found);
}

void object_set__note_process(struct object_set *set, s32 pid, u64 start, enum process_event event,
			      u64 time)
{
	struct object_state *state = set->facts.live ? object_set__find_jit(set, pid, start) : NULL;
	struct jit_process *process = state ? state->jit : NULL;

	if (!process || (event == PROCESS_LOST_THREAD && !process->end))
		return;
	if (!process->end)
		add_leftover(set, process->copies[JIT_MAP].version, time);
	/* A pid that goes to a new process does not move the end of one that has exited. */
	if (event != PROCESS_REPLACED || !process->end)
		process->end = time;
	process->replaced |= event == PROCESS_REPLACED;
}

void object_set__read_lives_with(struct object_set *set, process_life_reader *reader, void *context)
{
	pthread_mutex_lock(&set->life_lock);
	set->life_of = reader;
	set->life_context = context;
	pthread_mutex_unlock(&set->life_lock);
}

struct object *object__jit_parent(struct object *object)
{
	return (struct object *)state_of(object)->jit->parent;
}

struct bytes object__read_jit_file(struct object *object, bool is_dump, u64 offset, u64 max)
{
	const struct object_state *state = state_of(object);
	enum jit_kind kind = is_dump ? JIT_DUMP : JIT_MAP;
	struct found_file found = {};
	struct stat status;
	u8 *copy = NULL;
	u64 size;

	if (!jit_process__stat(state, kind, &status) || (u64)status.st_size <= offset ||
	    jit__is_older(nanoseconds(status.st_mtim), state->jit->began) ||
	    !jit_process__open(state, kind, &found))
		return (struct bytes){};
	size = MIN(found.bytes.size - MIN(found.bytes.size, offset), max);
	if (size && (copy = malloc(size)))
		memcpy(copy, found.bytes.data + offset, size);
	found_file__release(&found);
	return (struct bytes){ copy, copy ? size : 0 };
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/synthesize.h"

#include <sys/param.h>

#include "util/capture/code-origin.h"
#include "util/capture/target.h"
#include "util/object/running-kernel.h"
#include "util/perfdata/gaps.h"
#include "util/perfdata/process-record.h"
#include "util/stream/track.h"
#include "util/process/maps.h"
#include "util/process/task.h"

/* This covers all user addresses, and ends below the kernel's. */
#define USER_SPACE (UINT64_C(1) << 63)

bool synthesize__record(const struct synthesizer *to, const union perf_event *raw, GError **err)
{
	const struct record record = {
		.raw = raw,
		.sample = { .cpumode = raw->header.misc & PERF_RECORD_MISC_CPUMODE_MASK,
			    .pid = (s32)raw->comm.pid,
			    .tid = (s32)(raw->header.type == PERF_RECORD_EXIT ? raw->fork.tid :
										raw->comm.tid),
			    .time = to->time },
	};

	return to->sink(to->context, &record, err);
}

/* Copies @text to @name, the zeroed array at the end of @raw, and gives the record to the sink. */
static bool emit(const struct synthesizer *to, union perf_event *raw, char *name, size_t room,
		 const char *text, GError **err)
{
	g_strlcpy(name, text, room);
	raw->header.size = roundup(name - (char *)raw + strlen(name) + 1, sizeof(u64));
	return synthesize__record(to, raw, err);
}

static union perf_event *blank(union perf_event *raw, u32 type, u16 misc, pid_t pid, pid_t tid)
{
	memset(raw, 0, sizeof(*raw));
	raw->header = (struct perf_event_header){ type, misc };
	raw->comm.pid = pid;
	raw->comm.tid = tid;
	return raw;
}

bool synthesize__name(const struct synthesizer *to, pid_t pid, pid_t tid, const char *name,
		      GError **err)
{
	union perf_event raw;

	blank(&raw, PERF_RECORD_COMM, 0, pid, tid);
	return emit(to, &raw, raw.comm.comm, sizeof(raw.comm.comm), name, err);
}

bool synthesize__exec(const struct synthesizer *to, pid_t pid, GError **err)
{
	g_autofree char *unknown = g_strdup_printf(":%d", pid);
	union perf_event raw;

	blank(&raw, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, pid, pid);
	return emit(to, &raw, raw.comm.comm, sizeof(raw.comm.comm), unknown, err);
}

bool synthesize__exit(const struct synthesizer *to, pid_t pid, pid_t tid, GError **err)
{
	const union perf_event raw = {
		.fork = { { PERF_RECORD_EXIT, 0, sizeof(raw.fork) }, pid, pid, tid, tid, to->time }
	};

	return synthesize__record(to, &raw, err);
}

static bool emit_mapping(const struct synthesizer *to, const struct object_description *mapping,
			 u32 protection, u32 flags, GError **err)
{
	u16 misc = mapping->kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	union perf_event raw;
	struct perf_record_mmap2 *record = &raw.mmap2;

	blank(&raw, PERF_RECORD_MMAP2, misc, mapping->pid, mapping->kernel ? 0 : mapping->pid);
	record->start = mapping->start;
	record->len = mapping->size;
	record->pgoff = mapping->offset;
	record->prot = protection;
	record->flags = flags;
	if (!(protection & PROT_EXEC))
		record->header.misc |= PERF_RECORD_MISC_MMAP_DATA;
	track__identify_file(record, mapping);
	return emit(to, &raw, record->filename, sizeof(record->filename), mapping->path, err);
}

static bool emit_code(const struct synthesizer *to, const struct object_description *mapping,
		      GError **err)
{
	return emit_mapping(to, mapping, PROT_READ | PROT_EXEC, MAP_PRIVATE, err);
}

bool synthesize__lost_mappings(const struct synthesizer *to, pid_t pid, GError **err)
{
	const struct object_description all = { LOST_MAPPING_PATH, .pid = pid, .size = USER_SPACE };

	return emit_code(to, &all, err);
}

bool synthesize__kernel(const struct synthesizer *to, GError **err)
{
	g_autoptr(GArray) parts = running_kernel__code(to->objects);

	for (guint i = 0; i < parts->len; i++)
		if (!emit_code(to, &g_array_index(parts, struct object_description, i), err))
			return false;
	return true;
}

static struct object_description describe(pid_t pid, const struct listed_mapping *listed)
{
	return (struct object_description){
		.path = listed->path && *listed->path ? listed->path : "//anon",
		.major = listed->major,
		.minor = listed->minor,
		.inode = listed->inode,
		.pid = pid,
		.start = listed->start,
		.size = listed->end - listed->start,
		.offset = listed->offset,
	};
}

/* @around holds the mapping between its two neighbours. */
static bool emit_listed_mapping(const struct synthesizer *to, pid_t pid,
				const struct listed_mapping *around, GError **err)
{
	const struct object_description below = describe(pid, &around[0]);
	const struct object_description above = describe(pid, &around[2]);
	struct object_description mapping = describe(pid, &around[1]);
	bool is_code = around[1].protection & PROT_EXEC;
	struct object *object;

	if (!is_code && !to->data_mappings)
		return true;
	if (to->objects && is_code && object_path__is_anonymous(mapping.path) &&
	    !code_origin__find_text(to->objects, &mapping, &below))
		code_origin__find_text(to->objects, &mapping, &above);
	if (is_code && !object_path__is_dump(mapping.path) &&
	    code_origin__is_plain_file(mapping.pid, mapping.path))
		mapping.path = "//anon";
	if (to->objects && mapping.inode && is_code && !object_path__is_anonymous(mapping.path)) {
		object = object_set__add(to->objects, &mapping);
		if (!object)
			return fail_memory(err);
		/* The record may be used later, when the file has changed. */
		object__describe(object, true, &mapping);
	}
	return emit_mapping(to, &mapping, around[1].protection, around[1].flags, err);
}

/* A main thread that has ended before the others lists no mappings, so *@listed stays false. */
static bool emit_listed_mappings(const struct synthesizer *to, pid_t pid, pid_t tid, bool *listed,
				 GError **err)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/maps", pid, tid), *text = NULL;
	struct listed_mapping around[3] = {};
	char *rest;

	g_file_get_contents(path, &text, NULL, NULL);
	rest = text;
	*listed |= maps__next(&rest, &around[2]);
	while (around[2].end) {
		memmove(around, around + 1, 2 * sizeof(*around));
		maps__next(&rest, &around[2]);
		if (!emit_listed_mapping(to, pid, around, err))
			return false;
	}
	return true;
}

bool synthesize__mappings(const struct synthesizer *to, pid_t pid, GError **err)
{
	AUTO_PID_SET threads = {};
	bool listed = false;

	if (!emit_listed_mappings(to, pid, pid, &listed, err) ||
	    (!listed && !target__add_threads(&threads, pid, err)))
		return false;
	for (u32 i = 0; i < threads.ids.nr && !listed; i++)
		if (!emit_listed_mappings(to, pid, threads.ids.at[i], &listed, err))
			return false;
	return true;
}

static bool emit_origin(const struct synthesizer *to, pid_t pid, GError **err)
{
	g_autofree char *words = to->command_lines ? task__command_line(pid) : NULL;
	const struct process_record process = { to->time, pid, task__status(pid).parent,
						STATUS_UNKNOWN, words ?: "" };
	g_autofree union perf_event *raw = process_record__encode(&process);

	return !process.parent ||
	       to->sink(to->context,
			&(struct record){ raw, { .pid = -1, .tid = -1, .time = to->time } }, err);
}

bool synthesize__process(const struct synthesizer *to, pid_t pid, GError **err)
{
	AUTO_PID_SET threads = {};

	if (!target__add_threads(&threads, pid, err))
		return false;
	vec__for_each(tid, &threads.ids) {
		g_autofree char *name = task__name(*tid);

		if (name && !synthesize__name(to, pid, *tid, name, err))
			return false;
	}
	return emit_origin(to, pid, err) && synthesize__mappings(to, pid, err);
}

struct machine_replay {
	const struct synthesizer *to;
	/* The processes whose mappings have been given. */
	struct pid_set processes;
	pid_t pid;
	GError *failure;
};

static void replay_mapping(const struct mapping *known, void *context)
{
	struct machine_replay *replay = context;
	struct object *object = known->object;
	struct object_description mapping = {
		.path = object->kind == OBJECT_JIT ? "//anon" : object->path,
		.pid = replay->pid,
		.start = known->start,
		.size = known->end - known->start,
		.offset = known->offset,
	};

	object__describe(object, replay->to->objects, &mapping);
	if (!replay->failure)
		emit_code(replay->to, &mapping, &replay->failure);
}

static void replay_thread(const struct thread *thread, void *context)
{
	struct machine_replay *replay = context;
	pid_t pid = thread->process->pid;

	replay->pid = pid;
	if (!replay->failure && thread->comm_known)
		synthesize__name(replay->to, pid, thread->tid, thread->comm, &replay->failure);
	if (replay->failure || pid_set__has(&replay->processes, pid))
		return;
	if (!pid_set__add(&replay->processes, pid))
		fail_memory(&replay->failure);
	else if (pid > 0)
		emit_origin(replay->to, pid, &replay->failure);
	/* The machine holds only the mappings of code, so those of data come from /proc. */
	if (!replay->failure && replay->to->data_mappings)
		emit_listed_mappings(replay->to, pid, thread->tid, &(bool){ false },
				     &replay->failure);
	address_space__for_each(thread->process->space, replay_mapping, replay);
}

bool synthesize__machine(const struct synthesizer *to, struct machine *machine, GError **err)
{
	struct machine_replay replay = { to };

	machine__for_each_thread(machine, replay_thread, &replay);
	pid_set__release(&replay.processes);
	if (replay.failure)
		g_propagate_error(err, replay.failure);
	return !replay.failure;
}

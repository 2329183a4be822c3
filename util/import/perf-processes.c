// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/perf-processes.h"

#include "util/perfdata/process-record.h"
#include "util/stream/track.h"

void process_reader__release(struct process_reader *reader)
{
	intern__release(&reader->by_pid);
}

static struct process_by_pid *find(const struct process_reader *reader, s32 pid)
{
	u32 id = intern__find_by(&reader->by_pid, process, &(struct process_by_pid){ pid });

	return id < reader->by_pid.nr && reader->by_pid.at ? &reader->by_pid.at[id] : NULL;
}

/* These two return NULL when memory runs out. The result is valid until the next is added. */
static struct recorded_process *add_process(struct process_reader *reader, s32 pid)
{
	struct profile *profile = reader->profile;
	u32 id = intern_by(&reader->by_pid, process, &(struct process_by_pid){ pid });

	if (id == NO_ID ||
	    !vec__push(&profile->processes,
		       (struct recorded_process){ pid, NO_ID, .status = STATUS_UNKNOWN })) {
		profile->out_of_memory = true;
		return NULL;
	}
	reader->by_pid.at[id] = (struct process_by_pid){ pid, profile->processes.nr - 1 };
	return &profile->processes.at[profile->processes.nr - 1];
}

/* A process goes by its name until its command line is known. */
static struct recorded_process *process_of(struct process_reader *reader, s32 pid, const char *comm)
{
	const struct process_by_pid *known = find(reader, pid);
	struct recorded_process *process;

	if (reader->profile->out_of_memory || pid <= 0)
		return NULL;
	if (known)
		return &reader->profile->processes.at[known->process];
	process = add_process(reader, pid);
	if (process)
		process->command_line = profile__add_command_line(reader->profile, comm);
	return process;
}

/* A child shares its parent's entry, so it gets that command line even if it is read late. */
static void note_fork(struct process_reader *reader, const struct resolved *resolved)
{
	const struct perf_record_fork *fork = &resolved->record.raw->fork;
	const struct recorded_process *parent = process_of(reader, (s32)fork->ppid, resolved->comm);
	struct recorded_process child = { (s32)fork->pid, NO_ID, .status = STATUS_UNKNOWN,
					  .start = resolved->record.sample.time };
	struct recorded_process *added;

	if (parent) {
		child.parent = parent - reader->profile->processes.at;
		child.command_line = parent->command_line;
	}
	added = add_process(reader, child.pid);
	if (added)
		*added = child;
}

/* The recording of a command begins with its exec. */
static void note_name(struct process_reader *reader, const struct resolved *resolved)
{
	const union perf_event *raw = resolved->record.raw;
	struct recorded_process *process = process_of(reader, (s32)raw->comm.pid, resolved->comm);
	bool is_exec = track__begins_process(raw);

	if (!process ||
	    (!is_exec && (raw->comm.pid != raw->comm.tid || resolved->record.sample.time ||
			  find(reader, process->pid)->has_command_line)))
		return;
	if (is_exec && !process->start && !process->cpu_time &&
	    !find(reader, process->pid)->parent_pid)
		process->start = resolved->record.sample.time;
	process->command_line = profile__add_command_line(reader->profile, resolved->comm);
	process->end = 0;
	find(reader, process->pid)->executed_at = resolved->record.sample.time;
}

/* The first thread may end before the others do. */
static void note_exit(struct process_reader *reader, const struct resolved *resolved)
{
	const struct perf_record_fork *exit = &resolved->record.raw->fork;
	struct recorded_process *process = process_of(reader, (s32)exit->pid, resolved->comm);

	if (process && (process->end || exit->pid == exit->tid))
		process->end = resolved->record.sample.time;
}

static void note_facts(struct process_reader *reader, const struct process_record *facts)
{
	struct profile *profile = reader->profile;
	struct recorded_process *process = process_of(reader, facts->pid, "");

	if (!process)
		return;
	if (facts->parent)
		find(reader, facts->pid)->parent_pid = facts->parent;
	if (facts->status != STATUS_UNKNOWN)
		process->status = facts->status;
	/* The record of a command line may come after that of the next exec. */
	if (!*facts->command_line || !process->command_line ||
	    (facts->time && facts->time < find(reader, facts->pid)->executed_at))
		return;
	profile->command_lines.at[process->command_line] =
		profile__string(profile, facts->command_line);
	find(reader, facts->pid)->has_command_line = true;
}

void process_reader__follow(struct process_reader *reader, const struct resolved *resolved)
{
	const union perf_event *raw = resolved->record.raw;
	struct process_record facts;

	if (raw->header.type == PERF_RECORD_FORK && track__begins_process(raw))
		note_fork(reader, resolved);
	else if (raw->header.type == PERF_RECORD_COMM)
		note_name(reader, resolved);
	else if (raw->header.type == PERF_RECORD_EXIT)
		note_exit(reader, resolved);
	else if (process_record__decode(&facts, raw))
		note_facts(reader, &facts);
}

u32 process_reader__charge(struct process_reader *reader, const struct resolved *resolved,
			   u64 cpu_time)
{
	struct recorded_process *process =
		process_of(reader, resolved->record.sample.pid, resolved->comm);

	if (!process)
		return UNKNOWN_ID;
	process->cpu_time += cpu_time;
	return process->command_line;
}

void process_reader__finish(struct process_reader *reader)
{
	vec__for_each(entry, &reader->by_pid) {
		const struct process_by_pid *parent = find(reader, entry->parent_pid);

		if (parent && !reader->profile->out_of_memory)
			reader->profile->processes.at[entry->process].parent = parent->process;
	}
}

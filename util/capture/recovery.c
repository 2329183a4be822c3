// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/recovery.h"

#include "util/object/lifetime.h"
#include "util/stream/track.h"
#include "util/process/task.h"

static void drop_readings(struct mapping_recovery *recovery)
{
	vec__for_each(reading, &recovery->readings)
		g_free(reading->raw);
	vec__release(&recovery->readings);
	recovery->first = 0;
}

void mapping_recovery__release(struct mapping_recovery *recovery)
{
	drop_readings(recovery);
}

static bool add_reading(struct mapping_recovery *recovery, s32 pid, const union perf_event *raw,
			GError **err)
{
	if (!vec__reserve(&recovery->readings, recovery->readings.nr + 1))
		return fail_memory(err);
	recovery->readings.at[recovery->readings.nr++] =
		(struct proc_reading){ clock__now(recovery->clock), pid,
				       raw ? g_memdup2(raw, raw->header.size) : NULL };
	return true;
}

static bool keep_for_later(void *recovery, const struct record *record, GError **err)
{
	return add_reading(recovery, record->sample.pid, record->raw, err);
}

static struct synthesizer for_later(struct mapping_recovery *recovery)
{
	struct synthesizer later = recovery->to;

	later.sink = keep_for_later;
	later.context = recovery;
	return later;
}

/* If an exec was lost, the new program's generated code would get the old one's names. */
static bool check_program(struct mapping_recovery *recovery, const struct process *process,
			  GError **err)
{
	return !process->has_jit ||
	       object_set__jit_still_runs(recovery->objects, process->pid, process->start) ||
	       synthesize__exec(&recovery->to, process->pid, err);
}

static bool check_process(struct mapping_recovery *recovery, struct process *process, GError **err)
{
	const struct synthesizer later = for_later(recovery);

	if (process->losses != recovery->losses) {
		process->losses = recovery->losses;
		process->is_stale = true;
		process->was_reread = false;
		if (!check_program(recovery, process, err) ||
		    !synthesize__lost_mappings(&recovery->to, process->pid, err))
			return false;
	}
	if (!process->is_stale || process->was_reread)
		return true;
	process->was_reread = true;
	return synthesize__mappings(&later, process->pid, err) &&
	       add_reading(recovery, process->pid, NULL, err);
}

static bool check_name(struct mapping_recovery *recovery, struct thread *thread, GError **err)
{
	const struct synthesizer later = for_later(recovery);
	s32 pid = thread->process->pid, tid = thread->tid;
	g_autofree char *unknown = NULL;
	g_autofree char *name = NULL;

	if (thread->losses == recovery->losses)
		return true;
	thread->losses = recovery->losses;
	unknown = g_strdup_printf(":%d", tid);
	name = task__name(tid);
	return synthesize__name(&recovery->to, pid, tid, unknown, err) &&
	       (name ? synthesize__name(&later, pid, tid, name, err) :
		       synthesize__exit(&later, pid, tid, err));
}

static bool check_thread(struct mapping_recovery *recovery, s32 pid, s32 tid, GError **err)
{
	struct thread *thread;

	if (pid <= 0 || tid <= 0)
		return true;
	thread = machine__thread(recovery->machine, pid, tid);
	if (!thread)
		return fail_memory(err);
	return check_name(recovery, thread, err) && check_process(recovery, thread->process, err);
}

struct recovery_pass {
	struct mapping_recovery *recovery;
	GError *failure;
};

static void check_known_thread(const struct thread *thread, void *context)
{
	struct recovery_pass *pass = context;

	if (!pass->failure)
		check_thread(pass->recovery, thread->process->pid, thread->tid, &pass->failure);
}

/* A thread that is not known yet is checked at its first record. */
bool mapping_recovery__begin(struct mapping_recovery *recovery,
			     const struct tracking_loss_record *loss, GError **err)
{
	struct recovery_pass pass = { recovery };

	drop_readings(recovery);
	recovery->losses++;
	recovery->loss_end = MAX(recovery->loss_end, loss->end);
	object_set__note_loss(recovery->objects, loss->end);
	recovery->to.time = MAX(recovery->to.time, loss->begin);
	machine__for_each_thread(recovery->machine, check_known_thread, &pass);
	if (pass.failure)
		g_propagate_error(err, pass.failure);
	return !pass.failure;
}

/* Gives the parts of a mapping that are still hidden in @space. */
static bool fill_hidden_parts(const struct synthesizer *to, const struct address_space *space,
			      union perf_event *raw, GError **err)
{
	struct perf_record_mmap2 *part = &raw->mmap2;
	u64 end = part->start + part->len;
	const struct mapping *known;

	while (part->start < end && (known = address_space__find(space, part->start))) {
		part->len = MIN(end, known->end) - part->start;
		if (mapping__is_lost(known) && !synthesize__record(to, raw, err))
			return false;
		part->start += part->len;
		part->pgoff += part->len;
	}
	return true;
}

static bool use_reading(struct mapping_recovery *recovery, const struct proc_reading *reading,
			GError **err)
{
	struct process *process = machine__find_process(recovery->machine, reading->pid);
	union perf_event *raw = reading->raw;

	if (!process)
		return true;
	if (!raw) {
		process->is_stale = false;
		return true;
	}
	if (raw->header.type == PERF_RECORD_MMAP2)
		return fill_hidden_parts(&recovery->to, process->space, raw, err);
	return synthesize__record(&recovery->to, raw, err);
}

static bool use_due_readings(struct mapping_recovery *recovery, u64 now, GError **err)
{
	for (; recovery->first < recovery->readings.nr; recovery->first++) {
		const struct proc_reading *reading = &recovery->readings.at[recovery->first];

		if (reading->time >= now)
			return true;
		if (!use_reading(recovery, reading, err))
			return false;
	}
	drop_readings(recovery);
	return true;
}

/* After an exec, the kernel reports all that there is to know. */
static bool trust_exec(struct mapping_recovery *recovery, const struct sample *ids, GError **err)
{
	struct thread *thread = machine__thread(recovery->machine, ids->pid, ids->tid);

	if (!thread)
		return fail_memory(err);
	thread->losses = thread->process->losses = recovery->losses;
	thread->process->is_stale = false;
	return true;
}

bool mapping_recovery__follow(struct mapping_recovery *recovery, const struct record *record,
			      bool *keep, GError **err)
{
	const struct perf_event_header *header = &record->raw->header;
	const struct sample *ids = &record->sample;
	bool is_change = header->type == PERF_RECORD_MMAP2 || header->type == PERF_RECORD_COMM;

	recovery->to.time = MAX(recovery->to.time, ids->time);
	if (!recovery->losses)
		return true;
	*keep &= !is_change || ids->time > recovery->loss_end;
	if (!use_due_readings(recovery, ids->time, err))
		return false;
	if (*keep && track__is_exec(record->raw))
		return trust_exec(recovery, ids, err);
	/* The ids of a FORK record are those of the parent. */
	return (!is_change && header->type != PERF_RECORD_SAMPLE &&
		header->type != PERF_RECORD_FORK) ||
	       check_thread(recovery, ids->pid, ids->tid, err);
}

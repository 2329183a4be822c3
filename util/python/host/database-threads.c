// SPDX-License-Identifier: GPL-2.0-only
/* Gives the rows of the tables of threads and of their names, in the order that perf does. */
#include "util/python/host/database.h"

/* A thread has had this name since @start. */
struct comm_row {
	const char *name;
	u64 start;
	bool exec;
	/* This is 0 until the row is exported, here and in the other rows. */
	u32 id;
};

struct thread_row {
	s32 tid;

	s32 pid;
	u32 id;
	u32 nr_comms;
	/* These are indices of comms, which are valid once the thread has any. */
	u32 comm, exec_comm;
};

struct thread_tables {
	struct host *host;
	struct string_pool names;
	VEC(struct comm_row) comms;
	INTERN(struct thread_row) threads;
	u32 last_thread, last_comm, last_comm_thread;
};

struct thread_tables *thread_tables__new(struct host *host)
{
	struct thread_tables *tables = g_new0(struct thread_tables, 1);

	tables->host = host;
	return tables;
}

void thread_tables__free(struct thread_tables *tables)
{
	string_pool__release(&tables->names);
	vec__release(&tables->comms);
	intern__release(&tables->threads);
	g_free(tables);
}

/* The result is valid until a thread is added. */
static struct thread_row *add_thread(struct thread_tables *tables, s32 pid, s32 tid)
{
	u32 index = intern_by(&tables->threads, pid, &(struct thread_row){ tid, pid });

	if (index != NO_ID)
		return &tables->threads.at[index];
	PyErr_NoMemory();
	return NULL;
}

/* NULL unless the thread is known and has a name. */
static struct thread_row *named_thread(struct thread_tables *tables, s32 tid)
{
	u32 index = intern__find_by(&tables->threads, pid, &(struct thread_row){ tid });

	return index != NO_ID && tables->threads.at[index].nr_comms ? &tables->threads.at[index] :
								      NULL;
}

static bool add_comm(struct thread_tables *tables, struct thread_row *thread, struct comm_row comm)
{
	/* A process that was named before it ran takes its next name for that of its program. */
	bool was_provisional = thread->nr_comms == 1 && thread->pid == thread->tid &&
			       !tables->comms.at[thread->comm].start &&
			       !tables->comms.at[thread->comm].exec;

	comm.name = string_pool__add(&tables->names, comm.name, strlen(comm.name));
	if (!comm.name || !vec__push(&tables->comms, comm))
		return PyErr_NoMemory();
	thread->comm = tables->comms.nr - 1;
	if (!thread->nr_comms++ || comm.exec || was_provisional)
		thread->exec_comm = thread->comm;
	return true;
}

static bool note_fork(struct thread_tables *tables, const struct perf_record_fork *fork, u64 time)
{
	struct thread_row *child = add_thread(tables, fork->pid, fork->tid);
	const struct thread_row *parent;

	if (!child)
		return false;
	/* The id may have been another thread's. */
	*child = (struct thread_row){ fork->tid, fork->pid };
	parent = named_thread(tables, fork->ptid);
	return !parent || add_comm(tables, child,
				   (struct comm_row){ tables->comms.at[parent->comm].name, time });
}

static bool note_comm(struct thread_tables *tables, const struct perf_record_comm *record, u64 time)
{
	struct thread_row *thread = add_thread(tables, record->pid, record->tid);
	g_autofree char *name = g_strndup(
		record->comm, MIN(sizeof(record->comm),
				  record->header.size - offsetof(struct perf_record_comm, comm)));
	bool exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;

	return thread && add_comm(tables, thread, (struct comm_row){ name, time, exec });
}

bool thread_tables__note(struct thread_tables *tables, const struct record *record)
{
	if (record->raw->header.type == PERF_RECORD_FORK)
		return note_fork(tables, &record->raw->fork, record->sample.time);
	if (record->raw->header.type == PERF_RECORD_COMM)
		return note_comm(tables, &record->raw->comm, record->sample.time);
	return true;
}

static bool export_thread(struct thread_tables *tables, struct thread_row *thread,
			  const struct thread_row *leader)
{
	if (thread->id)
		return true;
	thread->id = ++tables->last_thread;
	return host__call_hook(tables->host, "thread_table",
			       Py_BuildValue("(IiIii)", thread->id, MACHINE_ID, leader->id,
					     thread->pid, thread->tid));
}

static bool export_comm(struct thread_tables *tables, struct comm_row *comm,
			const struct thread_row *thread)
{
	if (comm->id)
		return true;
	comm->id = ++tables->last_comm;
	return host__call_hook(tables->host, "comm_table",
			       Py_BuildValue("(INILi)", comm->id, host__string(comm->name),
					     thread->id, (long long)comm->start, comm->exec));
}

static bool export_link(struct thread_tables *tables, const struct comm_row *comm,
			const struct thread_row *thread)
{
	return host__call_hook(
		tables->host, "comm_thread_table",
		Py_BuildValue("(III)", ++tables->last_comm_thread, comm->id, thread->id));
}

static bool export_rows(struct thread_tables *tables, struct thread_row *thread,
			struct thread_row *leader, struct thread_ids *ids)
{
	struct comm_row *program = &tables->comms.at[leader->exec_comm];

	if (!export_thread(tables, leader, leader))
		return false;
	if (!program->id &&
	    !(export_comm(tables, program, leader) && export_link(tables, program, leader)))
		return false;
	if (!thread->id &&
	    !(export_thread(tables, thread, leader) && export_link(tables, program, thread)))
		return false;
	*ids = (struct thread_ids){ thread->id, program->id };
	return export_comm(tables, &tables->comms.at[thread->comm], thread);
}

static bool name_if_unknown(struct thread_tables *tables, s32 pid, s32 tid, const char *name)
{
	g_autofree char *number = NULL;
	struct thread_row *thread;

	if (named_thread(tables, tid))
		return true;
	thread = add_thread(tables, pid, tid);
	number = g_strdup_printf(":%d", tid);
	return thread && add_comm(tables, thread, (struct comm_row){ name ?: number });
}

bool thread_tables__export(struct thread_tables *tables, s32 pid, s32 tid, const char *name,
			   struct thread_ids *ids)
{
	*ids = (struct thread_ids){};
	if (!name && !named_thread(tables, tid))
		return true;
	return name_if_unknown(tables, pid, tid, name) && name_if_unknown(tables, pid, pid, NULL) &&
	       export_rows(tables, named_thread(tables, tid), named_thread(tables, pid), ids);
}

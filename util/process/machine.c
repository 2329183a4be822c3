// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/machine.h"

#define KEPT_EXITS 1024

struct machine {
	/* By tid and by pid. */
	GHashTable *threads;
	GHashTable *processes;
	struct address_space *kernel;
	struct thread *last_used;
	s32 exited[KEPT_EXITS];
	u64 nr_exits;
};

static struct thread *find_thread(const struct machine *machine, s32 tid)
{
	return g_hash_table_lookup(machine->threads, GINT_TO_POINTER(tid));
}

static struct process *find_process(const struct machine *machine, s32 pid)
{
	return g_hash_table_lookup(machine->processes, GINT_TO_POINTER(pid));
}

static void release_thread(struct machine *machine, struct thread *thread)
{
	struct process *process = thread->process;

	g_ref_string_release(thread->comm);
	g_free(thread);
	machine->last_used = NULL;
	if (--process->nr_threads)
		return;
	/* Its pid may already belong to another. */
	if (find_process(machine, process->pid) == process)
		g_hash_table_remove(machine->processes, GINT_TO_POINTER(process->pid));
	address_space__put(process->space);
	g_free(process);
}

static void remove_thread(struct machine *machine, s32 tid)
{
	void *thread;

	if (g_hash_table_steal_extended(machine->threads, GINT_TO_POINTER(tid), NULL, &thread))
		release_thread(machine, thread);
}

/* Replaces any thread that had @tid. */
static struct thread *add_thread(struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = g_new0(struct thread, 1);
	char name[16];

	g_snprintf(name, sizeof(name), ":%d", tid);
	thread->tid = tid;
	thread->comm = g_ref_string_new(tid ? name : "swapper");
	thread->process = find_process(machine, pid);
	if (!thread->process) {
		thread->process = g_new0(struct process, 1);
		thread->process->pid = pid;
		g_hash_table_insert(machine->processes, GINT_TO_POINTER(pid), thread->process);
	}
	thread->process->nr_threads++;
	remove_thread(machine, tid);
	g_hash_table_insert(machine->threads, GINT_TO_POINTER(tid), thread);
	return thread;
}

struct machine *machine__new(void)
{
	struct machine *machine = g_new0(struct machine, 1);

	machine->threads = g_hash_table_new(NULL, NULL);
	machine->processes = g_hash_table_new(NULL, NULL);
	return machine;
}

void machine__free(struct machine *machine)
{
	GHashTableIter iterator;
	void *thread;

	if (!machine)
		return;
	g_hash_table_iter_init(&iterator, machine->threads);
	while (g_hash_table_iter_next(&iterator, NULL, &thread))
		release_thread(machine, thread);
	g_hash_table_unref(machine->threads);
	g_hash_table_unref(machine->processes);
	address_space__put(machine->kernel);
	g_free(machine);
}

struct thread *machine__thread(struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = machine->last_used;

	if (!thread || thread->tid != tid)
		thread = find_thread(machine, tid);
	/* A tid in another process is a new thread whose fork was not seen. */
	if (!thread || (pid != -1 && thread->process->pid != pid))
		thread = add_thread(machine, pid, tid);
	return machine->last_used = thread;
}

struct address_space **machine__kernel(struct machine *machine)
{
	return &machine->kernel;
}

static void set_comm(struct thread *thread, char *comm)
{
	g_ref_string_release(thread->comm);
	thread->comm = comm;
	thread->comm_known = true;
}

void machine__fork(struct machine *machine, s32 pid, s32 tid, s32 parent_pid, s32 parent_tid,
		   bool inherit)
{
	struct thread *parent = find_thread(machine, parent_tid), *child;
	const struct process *parent_process = find_process(machine, parent_pid);
	char *comm = parent && parent->comm_known ? g_ref_string_acquire(parent->comm) : NULL;
	bool new_process = pid == tid && pid != parent_pid;
	struct address_space *space = new_process && inherit && parent_process ?
					      address_space__get(parent_process->space) :
					      NULL;

	if (new_process)
		g_hash_table_remove(machine->processes, GINT_TO_POINTER(pid));
	child = add_thread(machine, pid, tid);
	if (new_process)
		child->process->space = space;
	if (comm)
		set_comm(child, comm);
}

void machine__rename(struct machine *machine, s32 pid, s32 tid, const char *comm, bool exec)
{
	struct thread *thread = machine__thread(machine, pid, tid);

	set_comm(thread, g_ref_string_new(comm));
	if (!exec)
		return;
	/* A thread that execs takes over the tid of the leader, which has just exited. */
	thread->exited = false;
	g_clear_pointer(&thread->process->space, address_space__put);
}

void machine__exit(struct machine *machine, s32 tid)
{
	s32 *slot = &machine->exited[machine->nr_exits % KEPT_EXITS];
	struct thread *thread = find_thread(machine, tid), *oldest;

	if (!thread || thread->exited)
		return;
	oldest = machine->nr_exits++ >= KEPT_EXITS ? find_thread(machine, *slot) : NULL;
	if (oldest && oldest->exited)
		remove_thread(machine, *slot);
	thread->exited = true;
	*slot = tid;
}

void machine__for_each_thread(struct machine *machine,
			      void (*visit)(const struct thread *thread, void *context),
			      void *context)
{
	GHashTableIter iterator;
	void *thread;

	g_hash_table_iter_init(&iterator, machine->threads);
	while (g_hash_table_iter_next(&iterator, NULL, &thread))
		if (!((struct thread *)thread)->exited)
			visit(thread, context);
}

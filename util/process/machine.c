// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/machine.h"

#include "util/process/pid-map.h"

#define KEPT_EXITS 1024

struct machine {
	struct pid_map threads;
	struct pid_map processes;
	struct address_space *kernel;
	struct thread *last_used;
	s32 exited[KEPT_EXITS];
	u64 nr_exits;
	/* The exits before @first_exit are forgotten. Those before @old_exits are next. */
	u64 first_exit, old_exits;
};

struct thread *machine__find_thread(const struct machine *machine, s32 tid)
{
	return pid_map__find(&machine->threads, tid);
}

struct process *machine__find_process(const struct machine *machine, s32 pid)
{
	return pid_map__find(&machine->processes, pid);
}

/* Returns the process with one more thread counted, or NULL when memory runs out. */
static struct process *get_process(struct machine *machine, s32 pid)
{
	struct process *process = machine__find_process(machine, pid);

	if (!process) {
		process = calloc(1, sizeof(*process));
		if (!process || !pid_map__set(&machine->processes, pid, process)) {
			free(process);
			return NULL;
		}
		process->pid = pid;
	}
	process->nr_threads++;
	return process;
}

static void put_process(struct machine *machine, struct process *process)
{
	if (--process->nr_threads)
		return;
	/* Its pid may already belong to another process. */
	if (machine__find_process(machine, process->pid) == process)
		pid_map__remove(&machine->processes, process->pid);
	address_space__put(process->space);
	free(process);
}

static void release_thread(struct machine *machine, struct thread *thread)
{
	if (!thread)
		return;
	machine->last_used = NULL;
	if (thread->process) {
		thread->process->nr_exited -= thread->exited;
		put_process(machine, thread->process);
	}
	g_clear_pointer(&thread->comm, g_ref_string_release);
	free(thread);
}

/* Replaces any thread that had @tid. Returns NULL when memory runs out. */
static struct thread *add_thread(struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = calloc(1, sizeof(*thread)),
		      *old = machine__find_thread(machine, tid);
	char name[16];

	if (!thread || !(thread->process = get_process(machine, pid)) ||
	    !pid_map__set(&machine->threads, tid, thread)) {
		release_thread(machine, thread);
		return NULL;
	}
	release_thread(machine, old);
	g_snprintf(name, sizeof(name), ":%d", tid);
	thread->tid = tid;
	thread->comm = g_ref_string_new(tid ? name : "swapper");
	return thread;
}

struct machine *machine__new(void)
{
	return g_new0(struct machine, 1);
}

void machine__free(struct machine *machine)
{
	if (!machine)
		return;
	pid_map__for_each(entry, &machine->threads)
		release_thread(machine, entry->value);
	pid_map__release(&machine->threads, NULL);
	pid_map__release(&machine->processes, NULL);
	address_space__put(machine->kernel);
	g_free(machine);
}

struct thread *machine__thread(struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = machine->last_used;

	if (!thread || thread->tid != tid)
		thread = machine__find_thread(machine, tid);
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

static void inherit_losses(struct thread *child, const struct thread *parent)
{
	/* A parent that has lost its name has only its tid to pass on. */
	child->losses = parent->comm[0] == ':' ? 0 : parent->losses;
	child->process->losses = parent->process->losses;
	child->process->is_stale = parent->process->is_stale;
}

bool machine__fork(struct machine *machine, s32 pid, s32 tid, s32 parent_pid, s32 parent_tid,
		   bool inherit)
{
	struct thread *parent = machine__find_thread(machine, parent_tid), *child;
	const struct process *parent_process = machine__find_process(machine, parent_pid);
	char *comm = parent && parent->comm_known ? g_ref_string_acquire(parent->comm) : NULL;
	bool new_process = pid == tid && pid != parent_pid;
	struct address_space *space = new_process && inherit && parent_process ?
					      address_space__get(parent_process->space) :
					      NULL;

	if (new_process)
		pid_map__remove(&machine->processes, pid);
	child = add_thread(machine, pid, tid);
	if (!child) {
		g_clear_pointer(&comm, g_ref_string_release);
		address_space__put(space);
		return false;
	}
	if (new_process)
		child->process->space = space;
	if (parent && parent_tid != tid)
		inherit_losses(child, parent);
	if (comm)
		set_comm(child, comm);
	return true;
}

bool machine__rename(struct machine *machine, s32 pid, s32 tid, const char *comm, bool exec)
{
	struct thread *thread = machine__thread(machine, pid, tid);

	if (!thread)
		return false;
	set_comm(thread, g_ref_string_new(comm));
	if (!exec)
		return true;
	/* A thread that execs takes over the tid of the leader, which has just exited. */
	thread->process->nr_exited -= thread->exited;
	thread->exited = false;
	thread->may_be_in_exec = true;
	g_clear_pointer(&thread->process->space, address_space__put);
	return true;
}

static void forget_exits_before(struct machine *machine, u64 limit)
{
	for (; machine->first_exit < limit; machine->first_exit++) {
		s32 tid = machine->exited[machine->first_exit % KEPT_EXITS];
		const struct thread *thread = machine__find_thread(machine, tid);

		if (thread && thread->exited)
			release_thread(machine, pid_map__remove(&machine->threads, tid));
	}
}

void machine__exit(struct machine *machine, s32 tid)
{
	struct thread *thread = machine__find_thread(machine, tid);

	if (!thread || thread->exited)
		return;
	if (machine->nr_exits >= KEPT_EXITS)
		forget_exits_before(machine, machine->nr_exits - KEPT_EXITS + 1);
	thread->exited = true;
	thread->process->nr_exited++;
	machine->exited[machine->nr_exits++ % KEPT_EXITS] = tid;
}

void machine__forget_exited(struct machine *machine)
{
	forget_exits_before(machine, machine->old_exits);
	machine->old_exits = machine->nr_exits;
}

void machine__for_each_thread(struct machine *machine,
			      void (*visit)(const struct thread *thread, void *context),
			      void *context)
{
	pid_map__for_each(entry, &machine->threads) {
		const struct thread *thread = entry->value;

		if (!thread->exited)
			visit(thread, context);
	}
}

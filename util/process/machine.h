/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracks the current threads of a machine and their address spaces. It is not thread-safe. */
#ifndef PERFSF_PROCESS_MACHINE_H
#define PERFSF_PROCESS_MACHINE_H

#include "util/process/address-space.h"

struct process {
	struct address_space *space;
	s32 pid;
	u32 nr_threads, nr_exited;
	/*
	 * For a live capture: the losses of records that @space allows for, whether parts of it are
	 * still hidden for that, and whether it has been read again. A child inherits the first
	 * two.
	 */
	u32 losses;
	bool is_stale, was_reread;
	/* The time of its fork or its last exec, or 0 if that was not seen. */
	u64 start;
	/* It has mapped generated code since then. */
	bool has_jit;
	/* A child inherits these three: the set of its runtimes, a jitdump, and its main file. */
	u32 runtimes;
	bool has_dump;
	const struct object *program;
	/* It has called exec, and has not mapped a file since. */
	bool awaits_program;
	/* The start of its newest mapping, and for a live capture that of its interpreter, or 0. */
	u64 newest_mapping, interpreter;
	/* For a live capture: a digest of what the BPF program has been told about it, or 0. */
	u8 described;
};

struct thread {
	s32 tid;
	/* The name is a GRefString, and is ":TID" until it is known. */
	char *comm;
	bool comm_known;
	bool exited;
	/* It has called exec, and has not been sampled in user mode since. */
	bool may_be_in_exec;
	/* For a live capture: the losses of records that @comm allows for. */
	u32 losses;
	struct process *process;
};

struct machine;

struct machine *machine__new(void);
void machine__free(struct machine *machine);

/*
 * Returns the thread, and makes it if it is new. The result is valid until the machine next
 * changes. @pid is -1 if it is not known. Returns NULL when memory runs out.
 */
struct thread *machine__thread(struct machine *machine, s32 pid, s32 tid);
/* These two return NULL if it is not known. */
struct thread *machine__find_thread(const struct machine *machine, s32 tid);
struct process *machine__find_process(const struct machine *machine, s32 pid);
struct address_space **machine__kernel(struct machine *machine);

/*
 * A new process starts with its parent's mappings if @inherit. Returns false when memory runs out.
 */
bool machine__fork(struct machine *machine, s32 pid, s32 tid, s32 parent_pid, s32 parent_tid,
		   bool inherit);
/* An exec also removes the process's mappings. Returns false when memory runs out. */
bool machine__rename(struct machine *machine, s32 pid, s32 tid, const char *comm, bool exec);
/* The thread is kept for a while, because its last samples can arrive after its exit. */
void machine__exit(struct machine *machine, s32 tid);
/* Removes the threads that had exited when this was last called. */
void machine__forget_exited(struct machine *machine);

/* Visits the threads that have not exited, in no particular order. */
void machine__for_each_thread(struct machine *machine,
			      void (*visit)(const struct thread *thread, void *context),
			      void *context);

#endif

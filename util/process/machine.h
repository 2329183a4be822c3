/* SPDX-License-Identifier: GPL-2.0-only */
/* The threads of a machine and their address spaces, as they are now. One thread uses it. */
#ifndef PERFSF_PROCESS_MACHINE_H
#define PERFSF_PROCESS_MACHINE_H

#include "util/process/address-space.h"

struct process {
	struct address_space *space;
	s32 pid;
	u32 nr_threads;
};

struct thread {
	s32 tid;
	/* A GRefString; ":TID" until it is known. */
	char *comm;
	bool comm_known;
	bool exited;
	struct process *process;
};

struct machine;

struct machine *machine__new(void);
void machine__free(struct machine *machine);
DEFINE_AUTO(machine)

/* Made if it is new. Valid until the machine next changes. @pid is -1 where it is not known. */
struct thread *machine__thread(struct machine *machine, s32 pid, s32 tid);
struct address_space **machine__kernel(struct machine *machine);

/* A new process starts with its parent's mappings if @inherit. */
void machine__fork(struct machine *machine, s32 pid, s32 tid, s32 parent_pid, s32 parent_tid,
		   bool inherit);
/* An exec ends the process's mappings. */
void machine__rename(struct machine *machine, s32 pid, s32 tid, const char *comm, bool exec);
/* The thread is kept a while, since samples of its last moments follow. */
void machine__exit(struct machine *machine, s32 tid);

/* Those that have not exited, in no order. */
void machine__for_each_thread(struct machine *machine,
			      void (*visit)(const struct thread *thread, void *context),
			      void *context);

#endif

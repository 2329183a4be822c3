/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf's database export mode gives a script rows in place of samples. Each event, thread, name,
 * object, symbol and call path gets an id, and goes to its table's handler before the first row
 * that refers to it. An id of 0 means unknown.
 */
#ifndef PERFSF_PYTHON_HOST_DATABASE_H
#define PERFSF_PYTHON_HOST_DATABASE_H

#include "util/python/host/host.h"

/* Guests are not recorded, so there is one machine. */
#define MACHINE_ID 1

struct thread_ids {
	u32 thread;
	/* The name that the thread's process took at its last exec. */
	u32 comm;
};

struct thread_tables;

struct thread_tables *thread_tables__new(struct host *host);
void thread_tables__free(struct thread_tables *tables);
/* Follows records of forks and names, and ignores any other. */
bool thread_tables__note(struct thread_tables *tables, const struct record *record);
/* @name is the thread's, in case no record gave it. With NULL, such a thread has the ids 0. */
bool thread_tables__export(struct thread_tables *tables, s32 pid, s32 tid, const char *name,
			   struct thread_ids *ids);

/* Sets host->database if the script asks for the mode. */
bool database__begin(struct host *host);
void database__free(struct database *database);
/* These are about the host's current record. */
bool database__add_sample(struct database *database);
bool database__add_record(struct database *database);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The command to record. It is forked early, and waits until its events are open. */
#ifndef PERFSF_CAPTURE_WORKLOAD_H
#define PERFSF_CAPTURE_WORKLOAD_H

#include <sys/types.h>

#include "util/base/error.h"

/* Zeroed means that there is no workload. */
struct workload {
	/* It is 0 once the process has been reaped. */
	pid_t pid;
	/* The status as a shell would give it, or 0 if workload__terminate() killed it. */
	int exit_status;
	/* Once it has been reaped, these are its pid and what wait() gave. */
	pid_t ended_pid;
	int wait_status;

	/* Private. */
	const char *program;
	int channel;
	pid_t idle_parent;
	bool waiting, terminated;
};

/* Call before there are threads. With @spare_stdout, its output goes to standard error. */
bool workload__fork(struct workload *workload, char **command, char **environment,
		    bool spare_stdout, GError **err);
/*
 * The waiting process forks another, which takes its place and inherits its events. It then sleeps
 * until it is released. The new process is our own child too.
 */
bool workload__fork_again(struct workload *workload, GError **err);
/* Returns once the program has been executed, or could not be. */
bool workload__start(struct workload *workload, GError **err);
/* Reaps it if it has ended, and says whether it has. */
bool workload__reap(struct workload *workload);
void workload__terminate(struct workload *workload);
/* Ends a workload that was never started, and the process that it was forked from. */
void workload__release(struct workload *workload);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the threads, processes and cgroups that the user named. */
#ifndef PERFSF_CAPTURE_TARGET_H
#define PERFSF_CAPTURE_TARGET_H

#include "util/capture/options.h"

/* The threads of @pid, as pid_t; none if it has gone. */
GArray *target__threads_of(pid_t pid);
/* The running processes that @options cover, as pid_t, each once. */
GArray *target__processes(const struct capture_options *options);
/* False if a process or thread that @options name does not exist. */
bool target__check(const struct capture_options *options, GError **err);
/* The process of a thread; 0 if it has gone. */
pid_t target__process_of(pid_t tid);
/* NULL if the thread has gone. */
char *target__name_of(pid_t tid);
/* A descriptor of the cgroup's folder, or -1. */
int target__open_cgroup(const char *name, GError **err);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel withholds a program's privileges from a process that an ordinary user traces. So such
 * a process is made to execute the program once more, when the tracer has let it go.
 */
#ifndef PERFSF_CAPTURE_REPEAT_EXEC_H
#define PERFSF_CAPTURE_REPEAT_EXEC_H

#include <sys/types.h>

/* @pid is stopped at the end of its exec. This does nothing if the program has no privileges. */
void repeat_exec_if_privileged(pid_t pid);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads what /proc says of a running process or thread. Free each result with g_free(). */
#ifndef PERFSF_PROCESS_PROC_H
#define PERFSF_PROCESS_PROC_H

#include <sys/stat.h>

#include "util/base/types.h"

/* Returns the file /proc/@pid/@name, or NULL if it cannot be read. @size may be NULL. */
char *proc__read(pid_t pid, const char *name, gsize *size);
/* Returns what follows "@field:" on its line of the status file, or NULL. */
char *proc__status(pid_t pid, const char *field);
/* Tells whether the owner and the mode of a file open it to the process. */
bool proc__may_read(pid_t pid, const struct stat *file);

#endif

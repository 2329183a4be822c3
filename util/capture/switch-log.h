/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The latest context switches of a traced thread, which tell how long an interrupted wait has
 * lasted.
 */
#ifndef PERFSF_CAPTURE_SWITCH_LOG_H
#define PERFSF_CAPTURE_SWITCH_LOG_H

#include <sys/types.h>

#include "util/base/types.h"

struct switch_log;

/* Returns NULL if the kernel refuses, as it does beyond the limit on locked memory. */
struct switch_log *switch_log__new(pid_t tid);
void switch_log__free(struct switch_log *log);
/*
 * The thread is stopped. Returns the nanoseconds of the wait that had just ended, or 0 if none had.
 */
u64 switch_log__last_wait(const struct switch_log *log);

#endif

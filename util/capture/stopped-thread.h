/* SPDX-License-Identifier: GPL-2.0-only */
/* The registers of a thread that this one traces and has stopped. */
#ifndef PERFSF_CAPTURE_STOPPED_THREAD_H
#define PERFSF_CAPTURE_STOPPED_THREAD_H

#include <sys/types.h>

#include "util/capture/switch-log.h"
#include "util/runtime/script-report.h"

/* This leaves room for AArch64's vector length. */
#define NR_STOPPED_REGISTERS 34

struct stopped_thread {
	/* These are in perf's numbering. */
	u64 registers[NR_STOPPED_REGISTERS];
	struct script_registers script;
};

/*
 * Reads the registers, and keeps the signal that stopped the thread from interrupting a system call
 * unless a handler runs. Returns false on a CPU that is not supported, or if the thread has gone.
 * @log may be NULL.
 */
bool stopped_thread__read(struct stopped_thread *thread, pid_t tid, const struct switch_log *log);

#endif

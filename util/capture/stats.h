/* SPDX-License-Identifier: GPL-2.0-only */
/* What a capture has counted so far. */
#ifndef PERFSF_CAPTURE_STATS_H
#define PERFSF_CAPTURE_STATS_H

#include "util/perfdata/gaps.h"

struct capture_stats {
	/* The samples that were lost, and those of them that found a ring full. */
	u64 lost, overflowed;
	struct gaps gaps;
	/* The samples of the first event, and the sum of their periods. */
	u64 samples, sampled;
	/* The threads and processes that the target started, and the processes among them. */
	u64 forks, new_processes;
	/* Once the capture has ended: the likely reason, should there be no samples. */
	char why_empty[512];
	u64 throttles;
	/* With BPF: the samples that came with a stack copy, and those that came unwound. */
	u64 copied, unwound_in_kernel;
	bool used_bpf;
	/* The kernel allowed only user space to be sampled. */
	bool kernel_denied;
	/* The workload's exit status once the capture has ended, or 0 if there is no workload. */
	int exit_status;
};

#endif

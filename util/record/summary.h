/* SPDX-License-Identifier: GPL-2.0-only */
/* How a recording went. */
#ifndef PERFSF_RECORD_SUMMARY_H
#define PERFSF_RECORD_SUMMARY_H

#include "util/chain/walk.h"

/* Zeroed is empty. */
struct record_summary {
	u64 samples, lost, bytes, files;
	/* Of @lost, those that the kernel says found a ring full. */
	u64 overflowed;
	/* Records of mappings and threads. */
	u64 lost_tracking;
	u64 throttles;
	u64 stops[NR_WALK_STOPS];
	/* Samples that came with a stack copy, and those that the kernel had unwound instead. */
	u64 copied, unwound_in_kernel;
	bool used_bpf, kernel_denied;
	/* The last file. */
	char *name;
	/* The workload's; 0 where there is none. */
	int exit_status;
};

/* One line of figures, then a line for each thing that the user should know. */
char *record_summary__text(const struct record_summary *summary);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* What was learnt at the instant of a live sample, beyond what the kernel puts in it. */
#ifndef PERFSF_UNWIND_ATTACHMENT_H
#define PERFSF_UNWIND_ATTACHMENT_H

#include "util/unwind/unwind.h"

struct attachment {
	/* It has no frames unless the BPF program left a walk unfinished. */
	struct partial_walk partial;
};

#endif

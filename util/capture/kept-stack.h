/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps the call chain of a sample for as long as a wait lasts or a block is live. */
#ifndef PERFSF_CAPTURE_KEPT_STACK_H
#define PERFSF_CAPTURE_KEPT_STACK_H

#include "util/stream/resolver.h"

/* A copy of a sample that outlives its batch. g_rc_box_acquire() takes another reference. */
struct kept_stack {
	struct resolved resolved;
	struct perf_event_header header;
	u64 chain[];
};

struct kept_stack *kept_stack__new(const struct resolved *resolved);
void kept_stack__put(struct kept_stack *stack);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Finishes a stack that the hooks of --heap have copied. */
#ifndef PERFSF_STREAM_HOOK_STACK_H
#define PERFSF_STREAM_HOOK_STACK_H

#include "util/stream/resolver.h"
#include "util/unwind/unwind.h"

/*
 * Gives the hooks the rules of the frames, and removes their own. @chain has a marker and user
 * frames, and @frames may be NULL. Returns the chain's new length.
 */
u32 hook_stack__finish(struct resolved *resolved, struct unwinder *unwinder, u64 *chain,
		       struct unwound_frame *frames, u32 nr);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells the function that chose to wait, or to wake a thread, from the code that carries that out.
 */
#ifndef PERFSF_SAMPLE_WAITS_H
#define PERFSF_SAMPLE_WAITS_H

#include "util/profile/profile.h"

/* Returns @stack with frame.in_wait set in its innermost frames, which carry out the wait. */
u32 stack__mark_wait(struct profile *profile, u32 stack);
/* Returns @base with the frames of @stack that lie beyond @from on top, all marked in that way. */
u32 stack__push_marked(struct profile *profile, u32 base, u32 stack, u32 from);

#endif

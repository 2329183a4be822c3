/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells the function that chose to wait, to wake a thread or to allocate from the code that carries
 * that out.
 */
#ifndef PERFSF_SAMPLE_SYSTEM_CODE_H
#define PERFSF_SAMPLE_SYSTEM_CODE_H

#include "util/profile/profile.h"

/* Returns @stack with frame.for_caller set in its innermost frames, which are of that code. */
u32 stack__mark_system_code(struct profile *profile, u32 stack);
/* Returns @base with the frames of @stack that lie beyond @from on top, all marked in that way. */
u32 stack__push_marked(struct profile *profile, u32 base, u32 stack, u32 from);

#endif

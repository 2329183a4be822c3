/* SPDX-License-Identifier: GPL-2.0-only */
/* Names each distinct address once, as frames of a profile. */
#ifndef PERFSF_SAMPLE_FRAMES_H
#define PERFSF_SAMPLE_FRAMES_H

#include "util/profile/profile.h"
#include "util/sample/raw-stacks.h"

/* Frame ids, outermost first: the function with the machine code, then those inlined into it. */
struct frame_list {
	const u32 *at;
	u32 nr;
};

struct frame_namer;

/* @detail is a set of enum source_detail. @threads is as for parallel__for_each(). */
struct frame_namer *frame_namer__new(struct profile *profile, struct symbolizer *symbolizer,
				     unsigned int detail, unsigned int threads);
void frame_namer__free(struct frame_namer *namer);

/* Numbers the address for the next frame_namer__name_new(). NO_ID if memory runs out. */
u32 frame_namer__add(struct frame_namer *namer, const struct raw_frame *raw);
/* Names the addresses that were added since the last call. Threads take an object each. */
void frame_namer__name_new(struct frame_namer *namer);
/* Returns at least one frame. The result is valid until more addresses are added. */
struct frame_list frame_namer__frames(const struct frame_namer *namer, u32 number);

#endif

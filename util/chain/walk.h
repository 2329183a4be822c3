/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Describes how a stack walk went, in terms that the unwinders, the recording and the reports
 * share. The numbers are stored in recordings, so add new ones at the end and never renumber.
 */
#ifndef PERFSF_CHAIN_WALK_H
#define PERFSF_CHAIN_WALK_H

#include "util/base/types.h"

/* The most frames that one stack keeps. A perf.data record cannot hold more than 8,191. */
#define MAX_STACK_DEPTH 8000

enum walk_stop {
	/* perf-sf did not walk this stack: the kernel did, or the sample has no call graph. */
	WALK_UNKNOWN = 0,
	WALK_WHOLE = 1,
	WALK_COPY_TOO_SMALL = 2,
	WALK_UNTOUCHED_PAGE = 3,
	WALK_OTHER_STACK = 4,
	WALK_NO_MAPPING = 5,
	WALK_NO_FILE = 6,
	WALK_NO_RULE = 7,
	WALK_BAD_RULE = 8,
	WALK_LOST_REGISTER = 9,
	WALK_BAD_FRAME = 10,
	WALK_TOO_DEEP = 11,
	WALK_32_BIT = 12,
	WALK_UNSUPPORTED_CPU = 13,
	WALK_NO_USER_STATE = 14,
	WALK_NON_LOCAL_JUMP = 15,
	WALK_SKID = 16,
	WALK_CODE_GONE = 17,
	WALK_NO_ACCESS = 18,
	NR_WALK_STOPS
};

enum walk_source {
	WALK_SFRAME = 0,
	WALK_EH_FRAME = 1,
	WALK_DEBUG_FRAME = 2,
	WALK_FRAME_POINTER = 3,
	/* A runtime's own description of its code. */
	WALK_RUNTIME = 4,
	NR_WALK_SOURCES
};

struct walk_status {
	/* For each source of rules, the number of steps from a frame to its caller that used it. */
	u16 steps[NR_WALK_SOURCES];
	u8 stop;
};

/* How the stacks of a recording were taken, which decides what could be done better. */
struct walk_setup {
	/* The size of a stack copy, or 0 if that is unknown. */
	u32 copy_size;
	/* They were unwound while their processes ran, and perhaps by the BPF program. */
	bool is_live, used_bpf;
};

#define MAX_STACK_COPY 65528

static inline bool walk_stop__is_cut(enum walk_stop stop)
{
	return stop != WALK_UNKNOWN && stop != WALK_WHOLE;
}

/* Returns a word for machine-readable output, which stays the same in later releases. */
const char *walk_stop__name(enum walk_stop stop);
const char *walk_stop__cause(enum walk_stop stop);
const char *walk_source__name(enum walk_source source);

/*
 * A recording stores the status as one word: the stop in bits 0-7, then 14 bits for each source but
 * the last. That one has the rest of the steps between the @nr_frames user frames.
 */
u64 walk_status__encode(const struct walk_status *status);
struct walk_status walk_status__decode(u64 word, u32 nr_frames);

#endif

// SPDX-License-Identifier: GPL-2.0-only
#include "util/chain/walk.h"

#define STOP_BITS 8
#define STEP_BITS 14
#define MAX_STEPS ((1 << STEP_BITS) - 1)

static const struct {
	const char *name;
	const char *cause;
} stops[NR_WALK_STOPS] = {
	[WALK_UNKNOWN] = { "unknown", "not unwound by perf-sf" },
	[WALK_WHOLE] = { "whole", "reached the outermost frame" },
	[WALK_COPY_TOO_SMALL] = { "copy-too-small", "the stack is deeper than its copy" },
	[WALK_UNTOUCHED_PAGE] = { "untouched-page",
				  "the kernel's copy ended at a stack page that is not in memory" },
	[WALK_OTHER_STACK] = { "other-stack",
			       "the caller is on another stack, as under sigaltstack" },
	[WALK_NO_MAPPING] = { "no-mapping", "an address lies in no known mapping" },
	[WALK_NO_FILE] = { "no-file", "the recorded build of an object was not found" },
	[WALK_NO_RULE] = { "no-rule", "no unwind table covers the code" },
	[WALK_BAD_RULE] = { "bad-rule", "an unwind table is damaged or uses an unknown operation" },
	[WALK_LOST_REGISTER] = { "lost-register",
				 "a rule needs a register whose value is not known" },
	[WALK_BAD_FRAME] = { "bad-frame", "a rule led to an impossible frame" },
	[WALK_TOO_DEEP] = { "too-deep", "the stack has more frames than a sample can hold" },
	[WALK_32_BIT] = { "32-bit", "32-bit processes are not unwound" },
	[WALK_UNSUPPORTED_CPU] = { "unsupported-cpu", "this architecture is not unwound" },
	[WALK_NO_USER_STATE] = { "no-user-state",
				 "the process was in exec, exit or the kernel's entry code, and had no stack to read" },
	[WALK_NON_LOCAL_JUMP] = { "non-local-jump",
				  "an exception or a longjmp was replacing the callers" },
	[WALK_SKID] = { "skid",
			"the thread had left a precise event's function before the interrupt" },
	[WALK_CODE_GONE] = { "code-gone",
			     "generated code was read too late to be sure that it was the same" },
	[WALK_NO_ACCESS] = { "no-access",
			     "the memory of a process with generated code could not be read" },
};

const char *walk_stop__name(enum walk_stop stop)
{
	return stops[stop].name;
}

const char *walk_stop__cause(enum walk_stop stop)
{
	return stops[stop].cause;
}

const char *walk_source__name(enum walk_source source)
{
	static const char *const names[] = { "sframe", "eh_frame", "debug_frame", "fp", "runtime" };

	return names[source];
}

u64 walk_status__encode(const struct walk_status *status)
{
	u64 word = status->stop;

	for (int source = 0; source < WALK_RUNTIME; source++)
		word |= (u64)MIN(status->steps[source], MAX_STEPS)
			<< (STOP_BITS + source * STEP_BITS);
	return word;
}

struct walk_status walk_status__decode(u64 word, u32 nr_frames)
{
	/* A later release may add reasons. An unknown one still means that the stack was cut. */
	struct walk_status status = { .stop = (u8)word < NR_WALK_STOPS ? (u8)word :
									 WALK_BAD_FRAME };
	u32 left = MAX(nr_frames, 1) - 1;

	for (int source = 0; source < WALK_RUNTIME; source++) {
		status.steps[source] = (word >> (STOP_BITS + source * STEP_BITS)) & MAX_STEPS;
		left -= MIN(left, status.steps[source]);
	}
	status.steps[WALK_RUNTIME] = left;
	return status;
}

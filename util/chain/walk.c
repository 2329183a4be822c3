// SPDX-License-Identifier: GPL-2.0-only
#include "util/chain/walk.h"

#define STOP_BITS 8
#define STEP_BITS 14
#define MAX_STEPS ((1 << STEP_BITS) - 1)

#define USE_BPF "record as root with --unwinder bpf"

static const struct {
	const char *name;
	const char *cause;
	const char *remedy;
} stops[NR_WALK_STOPS] = {
	[WALK_UNKNOWN] = { "unknown", "not unwound by perf-sf" },
	[WALK_WHOLE] = { "whole", "reached the outermost frame" },
	[WALK_COPY_TOO_SMALL] = { "copy-too-small", "the stack is deeper than its copy",
				  "copy more with --call-graph sframe,65528, or " USE_BPF },
	[WALK_UNTOUCHED_PAGE] = { "untouched-page",
				  "the kernel's copy ended at a stack page that is not in memory",
				  "a larger copy will not help; " USE_BPF },
	[WALK_OTHER_STACK] = { "other-stack",
			       "the caller is on another stack, as under sigaltstack", USE_BPF },
	[WALK_NO_MAPPING] = { "no-mapping", "an address lies in no known mapping",
			      "if records were lost, enlarge the rings with -m" },
	[WALK_NO_FILE] = { "no-file", "the recorded build of an object was not found",
			   "restore the file, use --symfs, or read a perf-sf archive" },
	[WALK_NO_RULE] = { "no-rule", "no unwind table covers the code",
			   "build it with -fasynchronous-unwind-tables, or install its debug file" },
	[WALK_BAD_RULE] = { "bad-rule", "an unwind table is damaged or uses an unknown operation",
			    "check the object with perf-sf sframe verify" },
	[WALK_LOST_REGISTER] = { "lost-register",
				 "a rule needs a register whose value is not known" },
	[WALK_BAD_FRAME] = { "bad-frame", "a rule led to an impossible frame" },
	[WALK_TOO_DEEP] = { "too-deep", "the stack has more frames than a sample can hold" },
	[WALK_32_BIT] = { "32-bit", "32-bit processes are not unwound",
			  "build with frame pointers and use --call-graph fp" },
	[WALK_UNSUPPORTED_CPU] = { "unsupported-cpu", "this architecture is not unwound",
				   "build with frame pointers and use --call-graph fp" },
	[WALK_NO_USER_STATE] = { "no-user-state",
				 "the process was in exec, exit or the kernel's entry code, and had no stack to read" },
	[WALK_NON_LOCAL_JUMP] = { "non-local-jump",
				  "an exception or a longjmp was replacing the callers" },
	[WALK_SKID] = { "skid",
			"the thread had left a precise event's function before the interrupt",
			"for stacks, record without :p" },
};

const char *walk_stop__name(enum walk_stop stop)
{
	return stops[stop].name;
}

const char *walk_stop__cause(enum walk_stop stop)
{
	return stops[stop].cause;
}

const char *walk_stop__remedy(enum walk_stop stop)
{
	return stops[stop].remedy;
}

const char *walk_source__name(enum walk_source source)
{
	static const char *const names[] = { "sframe", "eh_frame", "debug_frame", "fp" };

	return names[source];
}

u64 walk_status__encode(const struct walk_status *status)
{
	u64 word = status->stop;

	for (int source = 0; source < NR_WALK_SOURCES; source++)
		word |= (u64)MIN(status->steps[source], MAX_STEPS)
			<< (STOP_BITS + source * STEP_BITS);
	return word;
}

struct walk_status walk_status__decode(u64 word)
{
	/* A later release may add reasons. An unknown one still means that the stack was cut. */
	struct walk_status status = { .stop = (u8)word < NR_WALK_STOPS ? (u8)word :
									 WALK_BAD_FRAME };

	for (int source = 0; source < NR_WALK_SOURCES; source++)
		status.steps[source] = (word >> (STOP_BITS + source * STEP_BITS)) & MAX_STEPS;
	return status;
}

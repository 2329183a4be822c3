/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Walks the frames of an interpreter in a thread that holds still. The BPF program and the recorder
 * both compile this. The memory is untrusted: each step does bounded work, and steps are counted.
 */
#ifndef PERFSF_RUNTIME_SCRIPT_WALK_H
#define PERFSF_RUNTIME_SCRIPT_WALK_H

#include "util/runtime/cpython/walk.h"
#include "util/runtime/luajit/walk.h"

/* This leaves room for thousands of threads, and for frames that are not calls. */
#define MAX_SCRIPT_STEPS (4 * MAX_SCRIPT_CALLS)

script_step void script_walk__start(struct script_walk *walk, __u32 tid)
{
	__builtin_memset(&walk->at, 0, sizeof(walk->at));
	__builtin_memset(walk->recent, 0, sizeof(walk->recent));
	walk->report = (struct script_report){ .sp = walk->registers.sp, .tid = tid };
}

/* Returns false at the end. Afterwards, walk->code.id is that of the code that it met, or 0. */
script_step bool script_walk__step(struct script_walk *walk)
{
	walk->code.id = 0;
	walk->report.end =
		walk->layout.kind == INTERPRETER_CPYTHON ? cpython__step(walk) : luajit__step(walk);
	if (walk->report.end == SCRIPT_WALK_FAILED)
		walk->code.id = 0;
	return !walk->report.end;
}

/* Completes the report of that code, and returns its size or 0. */
script_step __u32 script_walk__report_code(struct script_walk *walk)
{
	__u32 size = 0;

	for (int part = 0; part < NR_CODE_PARTS; part++) {
		__u32 limit = part == CODE_LINES ? MAX_CODE_LINES : MAX_CODE_NAME;
		__u32 more = walk->code.sizes[part] & (2 * limit - 1);

		if (!script_walk__read(walk, walk->code_text + size, more, walk->parts[part]))
			return 0;
		size += more;
	}
	walk->code.header = (struct report_header){ REPORT_CODE, sizeof(walk->code) + size };
	return sizeof(walk->code) + size;
}

/* Completes the report of the walk, and returns its size. */
script_step __u32 script_walk__report(struct script_walk *walk)
{
	walk->report.end = walk->report.end ?: SCRIPT_WALK_TOO_DEEP;
	if (walk->report.end != SCRIPT_WALK_WHOLE)
		walk->report.nr_calls = 0;
	walk->report.header = (struct report_header){
		REPORT_SCRIPT, sizeof(walk->report) + walk->report.nr_calls * sizeof(*walk->calls)
	};
	return walk->report.header.size;
}

#endif

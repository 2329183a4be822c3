/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps the codes that walks have reported, and turns their calls into script frames. */
#ifndef PERFSF_RUNTIME_SCRIPT_NAMES_H
#define PERFSF_RUNTIME_SCRIPT_NAMES_H

#include "util/base/intern.h"
#include "util/runtime/interpreter.h"

/* A call has one of these, or NO_ID if the set is full, where it has no frame. */
#define CODE_NOT_REPORTED (NO_ID - 1)
#define CODE_IS_HIDDEN (NO_ID - 2)

/* Start with zeros and @objects. Only the thread that adds objects may use it. */
struct script_names {
	struct object_set *objects;

	/* Private. */
	INTERN(struct known_code) codes;
	INTERN(struct named_call) calls;
	struct arena arena;
	u64 size;
	struct source_memo memo;
};

void script_names__release(struct script_names *names);
/* @report is a struct code_report and its parts, from the process @pid. */
void script_names__add_code(struct script_names *names, const struct interpreter *interpreter,
			    pid_t pid, struct bytes report);
/* Returns the frame of @call or, if @trace is not 0, of the trace that starts there. */
u32 script_names__frame(struct script_names *names, struct script_call call, u32 trace);

#endif

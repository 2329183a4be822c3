/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells how often each instruction ran, jumped and called, from Valgrind's exact counts. */
#ifndef PERFSF_ANALYZE_COVERAGE_EXECUTIONS_H
#define PERFSF_ANALYZE_COVERAGE_EXECUTIONS_H

#include "util/sample/filter.h"

struct execution {
	u64 address;
	u64 dso;

	/*
	 * This is the event Ir. For a call, Valgrind includes the instructions of the PLT stub, and
	 * it counts each repetition of a rep prefix.
	 */
	u64 fetches;
	u64 jumps;
	u64 calls;
	/*
	 * @repeats counts the instruction's jumps to itself. @loops counts the jumps to it from
	 * elsewhere in its function.
	 */
	u64 repeats;
	u64 loops;
};

struct executions {
	INTERN(struct execution) table;
	/* The profile has both the event Ir and instruction addresses. */
	bool exact;
};

/* @profile must have been loaded with jumps. @filter selects contexts, and may be NULL. */
struct executions *executions__new(const struct profile *profile, const struct filter *filter,
				   GError **err);
void executions__free(struct executions *executions);
DEFINE_AUTO(executions)

/* The result is all zeros for an instruction that never ran. */
struct execution executions__at(const struct executions *executions, u32 dso, u64 address);

#endif

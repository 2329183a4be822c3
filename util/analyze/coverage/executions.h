/* SPDX-License-Identifier: GPL-2.0-only */
/* How often each instruction ran, and how often it led elsewhere, from Valgrind's exact counts. */
#ifndef PERFSF_ANALYZE_COVERAGE_EXECUTIONS_H
#define PERFSF_ANALYZE_COVERAGE_EXECUTIONS_H

#include "util/sample/filter.h"

struct execution {
	u64 address;
	u64 dso;

	/* Its Ir. Valgrind adds to a call the PLT stub's, and counts each round of a rep prefix. */
	u64 fetches;
	u64 jumps;
	u64 calls;
	/* Of @jumps, those to itself; and the jumps to it from within its function. */
	u64 repeats;
	u64 loops;
};

struct executions {
	INTERN(struct execution) table;
	/* The profile has the event Ir, and instruction addresses. */
	bool exact;
};

/* Load @profile with jumps. @filter, which may be NULL, picks contexts. */
struct executions *executions__new(const struct profile *profile, const struct filter *filter,
				   GError **err);
void executions__free(struct executions *executions);
DEFINE_AUTO(executions)

/* Zeroed for an instruction that never ran. */
struct execution executions__at(const struct executions *executions, u32 dso, u64 address);

#endif

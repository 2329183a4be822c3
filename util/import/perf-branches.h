/* SPDX-License-Identifier: GPL-2.0-only */
/* The branch stacks of samples, as stacks and jumps of a profile. */
#ifndef PERFSF_IMPORT_PERF_BRANCHES_H
#define PERFSF_IMPORT_PERF_BRANCHES_H

#include "util/sample/namer.h"

struct branch_reader;

struct branch_reader *branch_reader__new(struct profile *profile, struct sample_namer *namer);
void branch_reader__free(struct branch_reader *reader);
DEFINE_AUTO(branch_reader)

/* The stack of one branch, for BRANCH_PAIRS. */
u32 branch_reader__pair(struct branch_reader *reader, const struct resolved *resolved, u32 index);
/* @stack, the sample's, with its branches put in for BRANCH_HISTORY. Loops are folded. */
u32 branch_reader__history(struct branch_reader *reader, const struct resolved *resolved,
			   u32 stack);

void branch_reader__count_jumps(struct branch_reader *reader, const struct resolved *resolved,
				u32 context);
/* Fills profile->jumps, once all samples are counted. */
void branch_reader__add_jumps(struct branch_reader *reader);

/* Its samples hold the last branches taken, and not a call stack. */
static inline bool event__records_branches(const struct event *event)
{
	return (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK) &&
	       !(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The selected stacks of a job, numbered by content: what the formats that hold stacks write out.
 */
#ifndef PERFSF_EXPORT_STACKS_H
#define PERFSF_EXPORT_STACKS_H

#include "util/sample/spelling.h"
#include "util/export/export.h"

#define ROOT_PATH 0

/* When two frames are one step of a path. */
enum step_kind {
	STEP_NAME,
	STEP_FUNCTION,
	STEP_FRAME,
};

struct stacks_options {
	enum step_kind steps;
	/* All metrics that have a cost, unless the job names one. */
	bool all_metrics;
	/* Even those that restate others. */
	bool restated;
	/* A row for each sample, where the profile has a timeline. */
	bool timed;
};

struct path {
	u32 parent;
	/* An index in stacks->steps. */
	u32 step;
};

struct stack_row {
	/* Never ROOT_PATH: a row with no frame is under [unknown]. */
	u32 path;
	/* An index in stacks->contexts. */
	u32 context;
	u64 time;
	struct cost cost;
};

struct series {
	const struct metric *metric;
	/* If @timed, in time order; else by context and path, of which a pair may repeat. */
	VEC(struct stack_row) rows;
	bool timed;
	struct cost total;
};

struct stacks_context {
	const struct context *context;
	/* An index in stacks->threads. */
	u32 thread;
};

struct stacks {
	const struct profile *profile;
	/* In the order of their names: a frame to show each by. */
	id_list steps;
	/* In preorder. */
	VEC(struct path) paths;
	/* By pid and tid. */
	VEC(struct stacks_context) contexts;
	/* A context of each thread. */
	VEC(const struct context *) threads;
	struct thread_names *thread_names;
	VEC(struct series) series;
	/* The series of job->metric. */
	u32 chosen;
	bool estimated;
	/* Strings: what the figures leave out. */
	GPtrArray *notes;
};

/* Also gives the notes as warnings. */
struct stacks *stacks__new(const struct export_job *job, const struct stacks_options *options,
			   GError **err);
void stacks__free(struct stacks *stacks);
DEFINE_AUTO(stacks)

static inline const struct function *stacks__function(const struct stacks *stacks, u32 step)
{
	return profile__function_of(stacks->profile, stacks->steps.at[step]);
}

/* Such as "worker (tid 12)". Free it with g_free(). */
char *stacks__thread_name(const struct stacks *stacks, u32 thread);

static inline int stack_row__compare(const struct stack_row *a, const struct stack_row *b)
{
	return COMPARE(a->context, b->context) ?: COMPARE(a->path, b->path);
}

#endif

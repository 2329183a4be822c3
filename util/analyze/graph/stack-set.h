/* SPDX-License-Identifier: GPL-2.0-only */
/* The selected stacks of a job, numbered by content: what the formats that hold stacks write out.
 */
#ifndef PERFSF_ANALYZE_GRAPH_STACK_SET_H
#define PERFSF_ANALYZE_GRAPH_STACK_SET_H

#include "util/analyze/select/slice.h"
#include "util/sample/spelling.h"

#define ROOT_PATH 0

/* When two frames are one step of a path. */
enum step_match {
	STEP_NAME,
	STEP_FUNCTION,
	STEP_FRAME,
};

struct stack_set_options {
	enum step_match steps;
	/* Every metric that has a cost gets a series, and not only the chosen one. */
	bool all_metrics;
	/* Even those that restate others. */
	bool restated;
	/* A row for each sample, where the profile has a timeline. */
	bool timed;
};

struct stack_path {
	u32 parent;
	/* An index in stacks->steps. */
	u32 step;
};

struct stack_row {
	/* Never ROOT_PATH: a row with no frame is under [unknown]. */
	u32 path;
	/* This is the part of @path that gets the self cost: see stack__host(). */
	u32 host;
	/* An index in stacks->contexts. */
	u32 context;
	u64 time;
	struct cost cost;
};

struct metric_series {
	const struct metric *metric;
	/* If @timed, in time order; else by context and path, of which a pair may repeat. */
	VEC(struct stack_row) rows;
	bool timed;
	struct cost total;
};

struct stack_set_context {
	const struct context *context;
	/* An index in stacks->threads. */
	u32 thread;
};

struct stack_set {
	const struct profile *profile;
	/* In the order of their names: a frame to show each by. */
	id_list steps;
	/* In preorder. */
	VEC(struct stack_path) paths;
	/* By pid and tid. */
	VEC(struct stack_set_context) contexts;
	/* A context of each thread. */
	VEC(const struct context *) threads;
	struct thread_names *thread_names;
	VEC(struct metric_series) series;
	/* This is the index of the series of the chosen metric. */
	u32 chosen;
	bool estimated;
	/* Strings: what the figures leave out. */
	GPtrArray *notes;
};

/* @metric is the chosen one. Estimated stacks may be added to @profile. */
struct stack_set *stack_set__new(struct profile *profile, u32 metric,
				 const struct selection *selection,
				 const struct stack_set_options *options, GError **err);
void stack_set__free(struct stack_set *stacks);
DEFINE_AUTO(stack_set)

static inline const struct function *stack_set__function(const struct stack_set *stacks, u32 step)
{
	return profile__function_of(stacks->profile, stacks->steps.at[step]);
}

/* Such as "worker (tid 12)". Free it with g_free(). */
char *stack_set__thread_name(const struct stack_set *stacks, u32 thread);

static inline int stack_row__compare(const struct stack_row *a, const struct stack_row *b)
{
	return COMPARE(a->context, b->context) ?: COMPARE(a->path, b->path);
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Holds the selected stacks for the export formats that write whole stacks. A stack is a path of
 * steps. Both are numbered by their content, so the output does not depend on the order of the
 * samples.
 */
#ifndef PERFSF_ANALYZE_GRAPH_STACK_SET_H
#define PERFSF_ANALYZE_GRAPH_STACK_SET_H

#include "util/analyze/select/slice.h"
#include "util/sample/spelling.h"

#define ROOT_PATH 0

/* This decides what two frames must share to be the same step. */
enum step_match {
	STEP_NAME,
	STEP_FUNCTION,
	/* The function, and the source line in it. */
	STEP_LINE,
	STEP_FRAME,
};

struct stack_set_options {
	enum step_match steps;
	/* Every metric that has a cost gets a series, and not only the chosen one. */
	bool all_metrics;
	/* That includes the metrics that restate others. */
	bool restated;
	/* Each sample gets a row of its own, if the profile has a timeline. */
	bool timed;
};

struct stack_path {
	u32 parent;
	/* This is an index in stacks->steps. */
	u32 step;
};

struct stack_row {
	/* This is never ROOT_PATH, because a row with no frame is put under [unknown]. */
	u32 path;
	/* This is the part of @path that gets the self cost: see stack__host(). */
	u32 host;
	/* This is an index in stacks->contexts. */
	u32 context;
	u64 time;
	struct cost cost;
	/* As in struct timed_sample. */
	bool is_interval;
};

static inline u64 stack_row__start(const struct stack_row *row)
{
	return row->time - (row->is_interval ? MIN(row->cost.value, row->time) : 0);
}

struct metric_series {
	const struct metric *metric;
	/*
	 * With @timed, the rows are in time order. Otherwise they are sorted by context and path,
	 * and several may have the same pair.
	 */
	VEC(struct stack_row) rows;
	bool timed;
	struct cost total;
};

struct stack_set_context {
	const struct context *context;
	/* This is an index in stacks->threads. */
	u32 thread;
};

struct stack_set {
	const struct profile *profile;
	/* Each step is given by one of its frames. The steps are sorted by name. */
	id_list steps;
	/* The paths are in preorder. */
	VEC(struct stack_path) paths;
	/* The contexts are sorted by pid and tid. */
	VEC(struct stack_set_context) contexts;
	/* Each thread is given by one of its contexts. */
	VEC(const struct context *) threads;
	struct thread_names *thread_names;
	VEC(struct metric_series) series;
	/* This is the index of the series of the chosen metric. */
	u32 chosen;
	bool estimated;
	/* Each note is a string that says what the figures leave out. */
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

/* Returns the series of the metric called @name, or NULL. */
const struct metric_series *stack_set__series(const struct stack_set *stacks, const char *name);
/* Returns a name such as "worker (tid 12)", to be freed with g_free(). */
char *stack_set__thread_name(const struct stack_set *stacks, u32 thread);

static inline int stack_row__compare(const struct stack_row *a, const struct stack_row *b)
{
	return COMPARE(a->context, b->context) ?: COMPARE(a->path, b->path);
}

#endif

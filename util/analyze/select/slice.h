/* SPDX-License-Identifier: GPL-2.0-only */
/* A slice holds the selected costs of one metric. Graphs, trees and exports are made from it. */
#ifndef PERFSF_ANALYZE_SELECT_SLICE_H
#define PERFSF_ANALYZE_SELECT_SLICE_H

#include "util/sample/filter.h"

enum slice_flag {
	/* Where the profile has only edges, estimate stacks. --focus and --ignore imply it. */
	SLICE_STACKS = 1 << 0,
	/* Leave --dsos and --symbols to the caller, who applies them to the lines of a table. */
	SLICE_ANY_LEAF = 1 << 1,
};

struct slice_row {
	u32 stack;
	u32 context;
	struct cost cost;
};

struct slice {
	const struct profile *profile;
	const struct metric *metric;
	/*
	 * These are the rows that have a cost, in no particular order. A stack may occur more than
	 * once.
	 */
	VEC(struct slice_row) rows;
	/* These are ids in profile->edges. There are none if the rows hold whole stacks. */
	VEC(u32) edges;
	/* These are the totals of @rows, and of the metric before the selection. */
	struct cost total;
	struct cost unselected_total;
	/* The stacks were estimated from edges. Whatever shows them must say so. */
	bool estimated;
};

/*
 * @selection may be NULL. Estimating adds stacks to @profile, and changes nothing else in it; it
 * keeps the total and the self cost of every address exactly.
 */
struct slice *slice__new(struct profile *profile, u32 metric, const struct selection *selection,
			 unsigned int flags, GError **err);
void slice__free(struct slice *slice);
DEFINE_AUTO(slice)

/*
 * A zoom narrows a slice further. A field that is NO_ID, or CONTEXT_UNKNOWN for @tid, keeps
 * everything.
 */
struct zoom {
	s32 tid;
	/* The code that has the self cost must be in this object. */
	u32 dso;
	/* This function must be somewhere in the stack. */
	u32 function;
};

#define NO_ZOOM ((struct zoom){ CONTEXT_UNKNOWN, NO_ID, NO_ID })

bool slice__zoom(struct slice *slice, const struct zoom *zoom, GError **err);
/* Shortens each stack so that it ends in the function that gets its self cost. */
void slice__end_at_hosts(struct slice *slice);

static inline void cost__add(struct cost *sum, struct cost cost)
{
	sum->value += cost.value;
	sum->samples += cost.samples;
}

static inline struct cost cost__less(struct cost cost, struct cost part)
{
	return (struct cost){ cost.value - part.value, cost.samples - part.samples };
}

static inline bool cost__is_zero(struct cost cost)
{
	return !cost.value && !cost.samples;
}

/* Sorts the greater cost first. */
static inline int cost__compare(struct cost a, struct cost b)
{
	return COMPARE(b.value, a.value) ?: COMPARE(b.samples, a.samples);
}

static inline double percent_of(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/select/slice.h"

#include "util/analyze/select/estimate.h"

/* Keeps the items of @vec for which @condition holds, where @item points to each in turn. */
#define keep_if(item, vec, condition)                                                              \
	do {                                                                                       \
		u32 kept = 0;                                                                      \
		vec__for_each(item, vec)                                                           \
			if (condition)                                                             \
				(vec)->at[kept++] = *item;                                         \
		(vec)->nr = kept;                                                                  \
	} while (0)

static void add_up(struct slice *slice)
{
	slice->total = (struct cost){};
	vec__for_each(row, &slice->rows)
		cost__add(&slice->total, row->cost);
}

static bool take_rows(struct slice *slice, struct profile *profile)
{
	u32 nr_rows =
		MIN(profile->rows.nr, MAX(slice->metric->values.nr, slice->metric->samples.nr));

	for (u32 i = 0; i < nr_rows; i++) {
		const struct row *row = &profile->rows.at[i];
		struct slice_row taken = { row->stack, row->context,
					   metric__cost(slice->metric, i) };

		if (cost__is_zero(taken.cost))
			continue;
		if (taken.stack == EMPTY_STACK)
			taken.stack = profile__add_stack(profile, EMPTY_STACK, UNKNOWN_ID);
		if (!vec__push(&slice->rows, taken))
			return false;
	}
	return !profile->out_of_memory;
}

static bool take_edges(struct slice *slice, const struct filter *filter)
{
	const struct profile *profile = slice->profile;

	for (u32 i = 0; i < profile->edges.nr; i++)
		if (filter__has_context(filter, profile->edges.at[i].context) &&
		    !vec__push(&slice->edges, i))
			return false;
	return true;
}

static void select_code(struct slice *slice, const struct filter *filter, unsigned int flags)
{
	bool any_leaf = flags & SLICE_ANY_LEAF;

	keep_if(row, &slice->rows,
		filter__has_stack(filter, row->stack) &&
			(any_leaf || filter__has_leaf(filter, row->stack)));
	if (!any_leaf)
		keep_if(edge, &slice->edges, filter__has_edge(filter, *edge));
}

static bool fill(struct slice *slice, struct profile *profile, const struct selection *selection,
		 unsigned int flags, GError **err)
{
	bool needs_stacks = (flags & SLICE_STACKS) || selection__uses(selection, SELECT_FOCUS) ||
			    selection__uses(selection, SELECT_IGNORE);
	AUTO(filter) *filter = NULL;

	if (!take_rows(slice, profile))
		return fail_memory(err);
	add_up(slice);
	slice->unselected_total = slice->total;
	filter = filter__new(profile, selection, err);
	if (!filter)
		return false;
	keep_if(row, &slice->rows, filter__has_context(filter, row->context));
	if (!profile->has_stacks && !take_edges(slice, filter))
		return fail_memory(err);

	if (needs_stacks && slice->edges.nr) {
		add_up(slice);
		g_clear_pointer(&filter, filter__free);
		if (!slice__estimate_stacks(slice, profile, err))
			return false;
		filter = filter__new(profile, selection, err);
		if (!filter)
			return false;
	}
	select_code(slice, filter, flags);
	add_up(slice);
	return true;
}

struct slice *slice__new(struct profile *profile, u32 metric, const struct selection *selection,
			 unsigned int flags, GError **err)
{
	AUTO(slice) *slice = g_new0(struct slice, 1);

	slice->profile = profile;
	slice->metric = &profile->metrics.at[metric];
	return fill(slice, profile, selection, flags, err) ? g_steal_pointer(&slice) : NULL;
}

void slice__free(struct slice *slice)
{
	vec__release(&slice->rows);
	vec__release(&slice->edges);
	g_free(slice);
}

static bool *stacks_holding(const struct profile *profile, u32 function)
{
	bool *holds = calloc(profile->stacks.nr, sizeof(bool));

	for (u32 i = 1; holds && i < profile->stacks.nr; i++)
		holds[i] = holds[profile->stacks.at[i].parent] ||
			   profile->frames.at[profile->stacks.at[i].frame].function == function;
	return holds;
}

static bool in_zoom(const struct profile *profile, const struct zoom *zoom, u32 context, u32 frame)
{
	return (zoom->tid == CONTEXT_UNKNOWN || profile->contexts.at[context].tid == zoom->tid) &&
	       (zoom->dso == NO_ID || profile__function_of(profile, frame)->dso == zoom->dso);
}

static bool edge_in_zoom(const struct profile *profile, const struct zoom *zoom, u32 id)
{
	const struct edge *edge = &profile->edges.at[id];

	return in_zoom(profile, zoom, edge->context, edge->site) &&
	       (zoom->function == NO_ID ||
		profile->frames.at[edge->site].function == zoom->function);
}

bool slice__zoom(struct slice *slice, const struct zoom *zoom, GError **err)
{
	const struct profile *profile = slice->profile;
	g_autofree bool *holds = NULL;

	if (zoom->function != NO_ID) {
		holds = stacks_holding(profile, zoom->function);
		if (!holds)
			return fail_memory(err);
	}
	keep_if(row, &slice->rows,
		in_zoom(profile, zoom, row->context, stack__position(profile, row->stack)) &&
			(!holds || holds[row->stack]));
	keep_if(edge, &slice->edges, edge_in_zoom(profile, zoom, *edge));
	add_up(slice);
	return true;
}

void slice__end_at_hosts(struct slice *slice)
{
	vec__for_each(row, &slice->rows)
		row->stack = stack__host(slice->profile, row->stack);
}

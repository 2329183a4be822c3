// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/diff/diff-match.h"

#include "util/sample/spelling.h"

struct diff_matcher {
	struct profile *into;
	const struct slice *slice;
	/*
	 * These are the identities and the names of the other side's objects, as strings of @into.
	 */
	INTERN(const char *) other_identities, other_names;
	enum diff_side side;
	u32 context;
	/* The flags of functions that are kept. */
	u32 flags;
	/* These map the ids of the slice's profile to those of @into. */
	u32 *function_of;
	u32 *frame_of;
	u32 *stack_of;
};

static bool index_other_side(struct diff_matcher *matcher, const struct profile *other)
{
	vec__for_each(dso, &other->dsos) {
		const char *identity = profile__string(matcher->into, dso->identity);
		const char *name = profile__string(matcher->into, dso->name);

		if (intern(&matcher->other_identities, &identity) == NO_ID ||
		    intern(&matcher->other_names, &name) == NO_ID)
			return false;
	}
	return true;
}

/* An object was rebuilt if the other side has an object of its name, but not the same build. */
static bool was_rebuilt(const struct diff_matcher *matcher, const struct dso *dso)
{
	const char *identity = profile__string(matcher->into, dso->identity);
	const char *name = profile__string(matcher->into, dso->name);

	return intern__find(&matcher->other_identities, &identity) == NO_ID &&
	       intern__find(&matcher->other_names, &name) != NO_ID;
}

static u32 match_dso(struct profile *into, const struct dso *dso)
{
	/* JIT code is named after its process id, which differs between runs. */
	const char *name = g_str_has_prefix(dso->name, JIT_OBJECT) ? JIT_OBJECT : dso->name;

	return profile__add_dso(into, &(struct dso){ name, .name = name, .kernel = dso->kernel });
}

static u32 match_function(const struct diff_matcher *matcher, const struct function *function,
			  u32 dso, bool rebuilt)
{
	struct function plain = { .dso = dso, .flags = function->flags & matcher->flags };
	struct profile *into = matcher->into;

	/* A name made from an address means something else in another build. */
	if (rebuilt && (function->flags & FUNCTION_UNNAMED))
		plain.name = profile__string(into, "[unnamed]");
	else
		plain.name = profile__string_n(into, function->name,
					       function_name__plain_length(function->name));
	return profile__add_function(into, &plain);
}

static bool match_functions(struct diff_matcher *matcher)
{
	const struct profile *from = matcher->slice->profile;
	g_autofree u32 *dso_of = g_try_new0(u32, from->dsos.nr);
	g_autofree bool *rebuilt = g_try_new0(bool, from->dsos.nr);

	if (!dso_of || !rebuilt)
		return false;
	for (u32 id = UNKNOWN_ID + 1; id < from->dsos.nr; id++) {
		dso_of[id] = match_dso(matcher->into, &from->dsos.at[id]);
		rebuilt[id] = was_rebuilt(matcher, &from->dsos.at[id]);
	}
	for (u32 id = UNKNOWN_ID + 1; id < from->functions.nr; id++) {
		const struct function *function = &from->functions.at[id];

		matcher->function_of[id] = match_function(matcher, function, dso_of[function->dso],
							  rebuilt[function->dso]);
	}
	return true;
}

/* A frame keeps its depth of inlining, which decides where self cost goes. */
static void match_frames(struct diff_matcher *matcher)
{
	const struct profile *from = matcher->slice->profile;

	for (u32 id = 0; id < from->frames.nr; id++) {
		struct frame frame = { .function =
					       matcher->function_of[from->frames.at[id].function],
				       .inline_depth = from->frames.at[id].inline_depth,
				       .for_caller = from->frames.at[id].for_caller };

		matcher->frame_of[id] = profile__add_frame(matcher->into, &frame);
	}
}

static void copy_rows(struct diff_matcher *matcher)
{
	const struct profile *from = matcher->slice->profile;
	struct profile *into = matcher->into;

	for (u32 id = EMPTY_STACK + 1; id < from->stacks.nr; id++)
		matcher->stack_of[id] =
			profile__add_stack(into, matcher->stack_of[from->stacks.at[id].parent],
					   matcher->frame_of[from->stacks.at[id].frame]);
	vec__for_each(row, &matcher->slice->rows)
		profile__add_cost(
			into, matcher->side,
			profile__add_row(into, matcher->stack_of[row->stack], matcher->context),
			row->cost);
}

static void copy_edges(struct diff_matcher *matcher)
{
	const struct slice *slice = matcher->slice;

	vec__for_each(id, &slice->edges) {
		const struct edge *edge = &slice->profile->edges.at[*id];
		struct edge copy = { matcher->frame_of[edge->site], matcher->frame_of[edge->target],
				     matcher->context };

		profile__add_edge_cost(matcher->into, matcher->side,
				       profile__add_edge(matcher->into, &copy),
				       column__get(&slice->metric->edge_values, *id));
	}
}

/* Flags are part of a function's key, and a callgrind file does not say which names are dotted. */
static u32 kept_flags(struct slice *const *slices, u32 nr)
{
	u32 dotted = FUNCTION_DOTTED;

	for (u32 run = 0; run < nr; run++) {
		u32 seen = 0;

		vec__for_each(function, &slices[run]->profile->functions)
			seen |= function->flags;
		dotted &= seen;
	}
	return FUNCTION_SYNTHETIC | FUNCTION_IN_KERNEL | dotted;
}

static bool add_run(struct profile *into, struct slice *const *slices, const u32 *nr_runs, u32 run,
		    u32 flags)
{
	const struct slice *slice = slices[run];
	enum diff_side side = run < nr_runs[DIFF_BEFORE] ? DIFF_BEFORE : DIFF_AFTER;
	struct slice *const *others = side == DIFF_BEFORE ? slices + nr_runs[DIFF_BEFORE] : slices;
	const struct context context = { .pid = CONTEXT_UNKNOWN,
					 .tid = run,
					 .cpu = CONTEXT_UNKNOWN };
	g_autofree u32 *function_of = g_try_new0(u32, slice->profile->functions.nr);
	g_autofree u32 *frame_of = g_try_new0(u32, slice->profile->frames.nr);
	g_autofree u32 *stack_of = g_try_new0(u32, slice->profile->stacks.nr);
	struct diff_matcher matcher = {
		.into = into,
		.slice = slice,
		.side = side,
		.context = profile__add_context(into, &context),
		.flags = flags,
		.function_of = function_of,
		.frame_of = frame_of,
		.stack_of = stack_of,
	};
	bool ok = function_of && frame_of && stack_of;

	for (u32 i = 0; ok && i < nr_runs[!side]; i++)
		ok = index_other_side(&matcher, others[i]->profile);
	ok = ok && match_functions(&matcher);
	intern__release(&matcher.other_identities);
	intern__release(&matcher.other_names);
	if (!ok)
		return false;
	match_frames(&matcher);
	copy_rows(&matcher);
	copy_edges(&matcher);
	into->has_stacks |= slice->profile->has_stacks || slice->estimated;
	return true;
}

static bool add_metric(struct profile *into, const struct metric *metric)
{
	const struct metric copy = { metric->name, .unit = metric->unit,
				     .sampled = metric->sampled };

	return profile__add_metric(into, &copy) != NO_ID;
}

struct profile *diff__match(struct slice *const *slices, const u32 nr_runs[NR_DIFF_SIDES],
			    GError **err)
{
	const struct metric *after = slices[nr_runs[DIFF_BEFORE]]->metric;
	AUTO(profile) *profile = profile__new();
	bool ok = profile && add_metric(profile, slices[0]->metric) && add_metric(profile, after);
	u32 nr = nr_runs[DIFF_BEFORE] + nr_runs[DIFF_AFTER], flags = kept_flags(slices, nr);

	for (u32 run = 0; ok && run < nr; run++)
		ok = add_run(profile, slices, nr_runs, run, flags);
	if (!ok) {
		fail_memory(err);
		return NULL;
	}
	/* A callgrind file does not give units. */
	if (!strcmp(after->unit, "count"))
		profile->metrics.at[DIFF_AFTER].unit = profile->metrics.at[DIFF_BEFORE].unit;
	return profile__check(profile, err) ? g_steal_pointer(&profile) : NULL;
}

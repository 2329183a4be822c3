// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/copy.h"

/* Each map gives the id in @into, or 0 until that is known. In every table, 0 maps to 0. */
struct profile_copy {
	struct profile *into;
	const struct profile *from;
	VEC(u32) dsos, functions, frames, stacks, contexts;
	VEC(u32) path;
};

u32 profile__copy_function(struct profile *into, const struct profile *from, u32 id, u32 dso)
{
	struct function function = from->functions.at[id];

	function.name = profile__string(into, function.name);
	function.file = profile__string(into, function.file);
	function.dso = dso;
	return profile__add_function(into, &function);
}

u32 profile__copy_frame(struct profile *into, const struct profile *from, u32 id, u32 function)
{
	struct frame frame = from->frames.at[id];

	frame.file = profile__string(into, frame.file);
	frame.function = function;
	if (frame.branch)
		frame.branch = profile__add_branch(into, &from->branches.at[frame.branch]);
	return profile__add_frame(into, &frame);
}

u32 profile__copy_context(struct profile *into, const struct profile *from, u32 id,
			  u32 command_line)
{
	struct context context = from->contexts.at[id];

	context.comm = profile__string(into, context.comm);
	context.label = profile__string(into, context.label);
	context.pmu = profile__string(into, context.pmu);
	context.waker = profile__string(into, context.waker);
	context.command_line = command_line;
	return profile__add_context(into, &context);
}

struct profile_copy *profile_copy__new(struct profile *into, const struct profile *from)
{
	AUTO(profile_copy) *copy = g_new(struct profile_copy, 1);

	*copy = (struct profile_copy){ into, from };
	if (!vec__pad(&copy->dsos, from->dsos.nr) ||
	    !vec__pad(&copy->functions, from->functions.nr) ||
	    !vec__pad(&copy->frames, from->frames.nr) ||
	    !vec__pad(&copy->stacks, from->stacks.nr) ||
	    !vec__pad(&copy->contexts, from->contexts.nr))
		return NULL;
	for (u32 i = into->metrics.nr; i < from->metrics.nr; i++) {
		if (profile__add_metric(into, &from->metrics.at[i]) == NO_ID)
			return NULL;
		into->metrics.at[i].leader = from->metrics.at[i].leader;
	}
	vec__for_each(property, &from->properties)
		if (!profile__property(into, property->key))
			profile__add_property(into, property->key, property->value);
	into->has_stacks |= from->has_stacks;
	if (!into->walk_setup.copy_size)
		into->walk_setup = from->walk_setup;
	return g_steal_pointer(&copy);
}

void profile_copy__free(struct profile_copy *copy)
{
	vec__release(&copy->dsos);
	vec__release(&copy->functions);
	vec__release(&copy->frames);
	vec__release(&copy->stacks);
	vec__release(&copy->contexts);
	vec__release(&copy->path);
	g_free(copy);
}

static u32 dso_in_copy(struct profile_copy *copy, u32 id)
{
	if (id && !copy->dsos.at[id])
		copy->dsos.at[id] = profile__add_dso(copy->into, &copy->from->dsos.at[id]);
	return copy->dsos.at[id];
}

static u32 function_in_copy(struct profile_copy *copy, u32 id)
{
	if (id && !copy->functions.at[id])
		copy->functions.at[id] =
			profile__copy_function(copy->into, copy->from, id,
					       dso_in_copy(copy, copy->from->functions.at[id].dso));
	return copy->functions.at[id];
}

static u32 frame_in_copy(struct profile_copy *copy, u32 id)
{
	if (id && !copy->frames.at[id])
		copy->frames.at[id] = profile__copy_frame(
			copy->into, copy->from, id,
			function_in_copy(copy, copy->from->frames.at[id].function));
	return copy->frames.at[id];
}

static u32 stack_in_copy(struct profile_copy *copy, u32 id)
{
	const struct stack *stacks = copy->from->stacks.at;
	u32 *known = copy->stacks.at;

	for (u32 at = id; at && !known[at]; at = stacks[at].parent)
		copy->into->out_of_memory |= !vec__push(&copy->path, at);
	while (copy->path.nr) {
		u32 at = copy->path.at[--copy->path.nr];

		known[at] = profile__add_stack(copy->into, known[stacks[at].parent],
					       frame_in_copy(copy, stacks[at].frame));
	}
	return known[id];
}

void profile_copy__add_cost(struct profile_copy *copy, u32 metric, struct row row, struct cost cost)
{
	u32 *context = &copy->contexts.at[row.context];

	if (row.context && !*context)
		*context = profile__copy_context(copy->into, copy->from, row.context, UNKNOWN_ID);
	profile__add_cost(copy->into, metric,
			  profile__add_row(copy->into, stack_in_copy(copy, row.stack), *context),
			  cost);
}

void profile_copy__add_walk_end(struct profile_copy *copy, struct walk_end end)
{
	end.dso = dso_in_copy(copy, end.dso);
	profile__add_walk_end(copy->into, &end);
}

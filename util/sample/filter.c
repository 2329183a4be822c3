// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/filter.h"

enum mark {
	IN_FOCUS = 1 << 0,
	IGNORED = 1 << 1,
	/* Of a function only. */
	NAMED = 1 << 2,
};

/* An array is NULL where its criteria are not used. */
struct filter {
	const struct profile *profile;
	bool *contexts;
	u8 *function_marks;
	/* The marks of all the functions in a stack. */
	u8 *stack_marks;
	bool needs_focus;
};

static bool context_passes(const struct context *context, const struct selection *selection)
{
	return selection__has_name(selection, SELECT_COMMS, context->comm) &&
	       selection__has_number(selection, SELECT_PIDS, (s64)context->pid) &&
	       selection__has_number(selection, SELECT_TIDS, (s64)context->tid);
}

static bool mark_contexts(struct filter *filter, const struct selection *selection)
{
	const struct profile *profile = filter->profile;

	if (!selection__uses(selection, SELECT_COMMS) && !selection__uses(selection, SELECT_PIDS) &&
	    !selection__uses(selection, SELECT_TIDS))
		return true;
	filter->contexts = calloc(profile->contexts.nr, sizeof(bool));
	for (u32 i = 0; filter->contexts && i < profile->contexts.nr; i++)
		filter->contexts[i] = context_passes(&profile->contexts.at[i], selection);
	return filter->contexts;
}

static u8 marks_of(const struct profile *profile, const struct function *function,
		   const struct selection *selection)
{
	const struct dso *dso = &profile->dsos.at[function->dso];
	bool named = (selection__has_name(selection, SELECT_DSOS, dso->name) ||
		      selection__has_name(selection, SELECT_DSOS, dso->path)) &&
		     selection__has_name(selection, SELECT_SYMBOLS, function->name);

	return (named ? NAMED : 0) |
	       (selection__matches(selection, SELECT_FOCUS, function->name) ? IN_FOCUS : 0) |
	       (selection__matches(selection, SELECT_IGNORE, function->name) ? IGNORED : 0);
}

static bool mark_stacks(struct filter *filter)
{
	const struct profile *profile = filter->profile;
	u8 *marks = filter->stack_marks = calloc(profile->stacks.nr, 1);

	for (u32 i = 1; marks && i < profile->stacks.nr; i++) {
		const struct stack *stack = &profile->stacks.at[i];

		marks[i] = marks[stack->parent] |
			   filter->function_marks[profile->frames.at[stack->frame].function];
	}
	return marks;
}

static bool mark_code(struct filter *filter, const struct selection *selection)
{
	const struct profile *profile = filter->profile;
	bool by_stack = filter->needs_focus || selection__uses(selection, SELECT_IGNORE);

	if (!by_stack && !selection__uses(selection, SELECT_DSOS) &&
	    !selection__uses(selection, SELECT_SYMBOLS))
		return true;
	filter->function_marks = malloc(profile->functions.nr);
	if (!filter->function_marks)
		return false;
	for (u32 i = 0; i < profile->functions.nr; i++)
		filter->function_marks[i] = marks_of(profile, &profile->functions.at[i], selection);
	return !by_stack || mark_stacks(filter);
}

struct filter *filter__new(const struct profile *profile, const struct selection *selection,
			   GError **err)
{
	AUTO(filter) *filter = g_new0(struct filter, 1);

	filter->profile = profile;
	filter->needs_focus = selection__uses(selection, SELECT_FOCUS);
	if (mark_contexts(filter, selection) && mark_code(filter, selection))
		return g_steal_pointer(&filter);
	fail_memory(err);
	return NULL;
}

void filter__free(struct filter *filter)
{
	free(filter->contexts);
	free(filter->function_marks);
	free(filter->stack_marks);
	g_free(filter);
}

bool filter__has_context(const struct filter *filter, u32 context)
{
	return !filter->contexts || filter->contexts[context];
}

bool filter__has_function(const struct filter *filter, u32 function)
{
	return !filter->function_marks || (filter->function_marks[function] & NAMED);
}

bool filter__has_stack(const struct filter *filter, u32 stack)
{
	u8 marks = filter->stack_marks ? filter->stack_marks[stack] : 0;

	return !(marks & IGNORED) && (!filter->needs_focus || (marks & IN_FOCUS));
}

bool filter__has_leaf(const struct filter *filter, u32 stack)
{
	const struct profile *profile = filter->profile;

	if (!filter->function_marks)
		return true;
	for (;; stack = profile->stacks.at[stack].parent) {
		const struct frame *frame = &profile->frames.at[profile->stacks.at[stack].frame];

		if (filter__has_function(filter, frame->function))
			return true;
		if (!frame->inline_depth || !profile->stacks.at[stack].parent)
			return false;
	}
}

bool filter__has_row(const struct filter *filter, u32 row)
{
	const struct row *at = &filter->profile->rows.at[row];

	return filter__has_context(filter, at->context) && filter__has_stack(filter, at->stack) &&
	       filter__has_leaf(filter, at->stack);
}

bool filter__has_edge(const struct filter *filter, u32 edge)
{
	const struct edge *at = &filter->profile->edges.at[edge];

	return filter__has_context(filter, at->context) &&
	       filter__has_function(filter, filter->profile->frames.at[at->site].function);
}

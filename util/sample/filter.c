// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/filter.h"

#include "util/sample/symbol-list.h"

enum filter_mark {
	IN_FOCUS = 1 << 0,
	IGNORED = 1 << 1,
	/* It passes --dsos and --symbols. Only functions have this mark. */
	NAMED = 1 << 2,
};

/* An array stays empty where its criteria are not used. */
struct filter {
	const struct profile *profile;
	bool by_context, by_function, by_stack, needs_focus;
	struct symbol_list *symbols;
	u32 nr_changes;
	VEC(bool) contexts;
	VEC(u8) function_marks;
	/* The marks of all the functions in a stack. */
	VEC(u8) stack_marks;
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

	for (u32 i = filter->contexts.nr; i < profile->contexts.nr; i++)
		if (!vec__push(&filter->contexts,
			       context_passes(&profile->contexts.at[i], selection)))
			return false;
	return true;
}

/* An object goes by its name, by its path, or by the last components of that. */
static bool is_listed(const struct dso *dso, const struct selection *selection)
{
	if (selection__has_name(selection, SELECT_DSOS, dso->name) ||
	    selection__has_name(selection, SELECT_DSOS, dso->path))
		return true;
	for (const char *slash = dso->path; (slash = strpbrk(slash, "/\\"));)
		if (selection__has_name(selection, SELECT_DSOS, ++slash))
			return true;
	return g_str_has_prefix(dso->name, JIT_OBJECT) &&
	       selection__has_name(selection, SELECT_DSOS, JIT_OBJECT);
}

static u8 marks_of(const struct filter *filter, u32 id, const struct selection *selection)
{
	const struct function *function = &filter->profile->functions.at[id];
	const struct dso *dso = &filter->profile->dsos.at[function->dso];
	bool named = is_listed(dso, selection) &&
		     (!filter->symbols || symbol_list__has(filter->symbols, filter->profile, id));

	return (named ? NAMED : 0) |
	       (selection__matches(selection, SELECT_FOCUS, function->name) ? IN_FOCUS : 0) |
	       (selection__matches(selection, SELECT_IGNORE, function->name) ? IGNORED : 0);
}

static bool mark_functions(struct filter *filter, const struct selection *selection)
{
	const struct profile *profile = filter->profile;
	bool changed = false;

	for (u32 i = filter->function_marks.nr; filter->symbols && i < profile->functions.nr; i++)
		changed |= symbol_list__add(filter->symbols, profile, i);
	if (changed) {
		filter->nr_changes++;
		filter->function_marks.nr = 0;
	}
	for (u32 i = filter->function_marks.nr; i < profile->functions.nr; i++)
		if (!vec__push(&filter->function_marks, marks_of(filter, i, selection)))
			return false;
	return true;
}

static bool mark_stacks(struct filter *filter)
{
	const struct profile *profile = filter->profile;
	u8 *marks;

	if (!vec__reserve(&filter->stack_marks, profile->stacks.nr) || !filter->stack_marks.at)
		return false;
	marks = filter->stack_marks.at;
	marks[EMPTY_STACK] = 0;
	for (u32 i = MAX(filter->stack_marks.nr, 1); i < profile->stacks.nr; i++) {
		const struct stack *stack = &profile->stacks.at[i];

		marks[i] = marks[stack->parent] |
			   filter->function_marks.at[profile->frames.at[stack->frame].function];
	}
	filter->stack_marks.nr = profile->stacks.nr;
	return true;
}

bool filter__update(struct filter *filter, const struct selection *selection, GError **err)
{
	return ((!filter->by_context || mark_contexts(filter, selection)) &&
		(!filter->by_function || mark_functions(filter, selection)) &&
		(!filter->by_stack || mark_stacks(filter))) ||
	       fail_memory(err);
}

struct filter *filter__new(const struct profile *profile, const struct selection *selection,
			   GError **err)
{
	AUTO(filter) *filter = g_new0(struct filter, 1);

	filter->profile = profile;
	filter->by_context = selection__uses(selection, SELECT_COMMS) ||
			     selection__uses(selection, SELECT_PIDS) ||
			     selection__uses(selection, SELECT_TIDS);
	filter->by_function =
		selection__needs_functions(selection) || selection__uses(selection, SELECT_DSOS);
	filter->needs_focus = selection__uses(selection, SELECT_FOCUS);
	filter->by_stack = filter->needs_focus || selection__uses(selection, SELECT_IGNORE);
	if (selection__uses(selection, SELECT_SYMBOLS) &&
	    !(filter->symbols = symbol_list__new(selection))) {
		fail_memory(err);
		return NULL;
	}
	return filter__update(filter, selection, err) ? g_steal_pointer(&filter) : NULL;
}

void filter__free(struct filter *filter)
{
	g_clear_pointer(&filter->symbols, symbol_list__free);
	vec__release(&filter->contexts);
	vec__release(&filter->function_marks);
	vec__release(&filter->stack_marks);
	g_free(filter);
}

bool filter__looks_at_code(const struct filter *filter)
{
	return filter->by_function;
}

bool filter__is_settled(const struct filter *filter)
{
	return !filter->symbols || symbol_list__is_settled(filter->symbols);
}

u32 filter__nr_changes(const struct filter *filter)
{
	return filter->nr_changes;
}

bool filter__has_context(const struct filter *filter, u32 context)
{
	return !filter->by_context || filter->contexts.at[context];
}

bool filter__has_function(const struct filter *filter, u32 function)
{
	return !filter->by_function || (filter->function_marks.at[function] & NAMED);
}

bool filter__has_stack(const struct filter *filter, u32 stack)
{
	u8 marks = filter->by_stack ? filter->stack_marks.at[stack] : 0;

	return !(marks & IGNORED) && (!filter->needs_focus || (marks & IN_FOCUS));
}

bool filter__has_leaf(const struct filter *filter, u32 stack)
{
	const struct profile *profile = filter->profile;

	if (!filter->by_function)
		return true;
	for (;; stack = profile->stacks.at[stack].parent) {
		const struct frame *frame = &profile->frames.at[profile->stacks.at[stack].frame];

		if (filter__has_function(filter, frame->function))
			return true;
		if (!frame__has_host(frame) || !profile->stacks.at[stack].parent)
			return false;
	}
}

bool filter__has_sample(const struct filter *filter, u32 context, u32 stack)
{
	return filter__has_context(filter, context) && filter__has_stack(filter, stack) &&
	       filter__has_leaf(filter, stack);
}

bool filter__has_row(const struct filter *filter, u32 row)
{
	const struct row *at = &filter->profile->rows.at[row];

	return filter__has_sample(filter, at->context, at->stack);
}

bool filter__has_edge(const struct filter *filter, u32 edge)
{
	const struct edge *at = &filter->profile->edges.at[edge];

	return filter__has_context(filter, at->context) &&
	       filter__has_function(filter, filter->profile->frames.at[at->site].function);
}

bool filter__has_jump(const struct filter *filter, const struct jump *jump)
{
	return filter__has_context(filter, jump->context) &&
	       filter__has_function(filter, filter->profile->frames.at[jump->from].function);
}

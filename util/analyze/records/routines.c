// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/records/routines.h"

#include "util/base/text.h"
#include "util/sample/spelling.h"

#define ROOT_NAME "[all]"

static bool set_name(struct routines *routines, u32 id, const GString *name)
{
	routines->table.at[id].name = arena__copy(&routines->names, name->str, name->len);
	return routines->table.at[id].name;
}

static bool add_functions(struct routines *routines, const struct routine_options *options,
			  GString *name)
{
	const struct profile *profile = routines->profile;

	for (u32 id = 0; id < profile->functions.nr; id++) {
		struct routine routine = { .base = NO_ID, .caller = id, .function = id };

		options->append_name(g_string_truncate(name, 0), profile->functions.at[id].name);
		if (profile->functions.at[id].flags & FUNCTION_INLINED)
			g_string_append(name, INLINED_SUFFIX);
		if (intern_by(&routines->table, function, &routine) == NO_ID ||
		    !set_name(routines, id, name))
			return false;
	}
	return routines->table.at;
}

static int compare_names(const struct routines *routines, u32 a, u32 b)
{
	return strcmp(routines__function(routines, a)->file, routines__function(routines, b)->file) ?:
		       strcmp(routines->table.at[a].name, routines->table.at[b].name);
}

static int compare_by_name(const void *left, const void *right, void *context)
{
	const struct routines *routines = context;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;

	return compare_names(routines, a, b) ?: function__compare(routines->profile, a, b);
}

static int compare_by_object(const void *left, const void *right, void *context)
{
	const struct routines *routines = context;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;

	return dso__compare(routines->profile, routines__function(routines, a)->dso,
			    routines__function(routines, b)->dso) ?:
		       compare_names(routines, a, b) ?:
		       function__compare(routines->profile, routines->table.at[a].function,
					 routines->table.at[b].function);
}

static bool sort_routines(struct routines *routines, id_list *ids,
			  int (*compare)(const void *, const void *, void *))
{
	ids->nr = 0;
	for (u32 id = 0; id < routines->table.nr; id++)
		if (routines->table.at[id].name && !vec__push(ids, id))
			return false;
	vec__sort(ids, compare, routines);
	return true;
}

/* Makes the names of @ids differ by adding their objects, or with @numbered by numbering them. */
static bool qualify_run(struct routines *routines, const u32 *ids, u32 nr, bool numbered,
			GString *name)
{
	for (u32 i = 0; i < nr; i++) {
		u32 dso = routines__function(routines, ids[i])->dso;

		g_string_assign(name, routines->table.at[ids[i]].name);
		if (numbered) {
			g_string_append_printf(name, " #%u", i + 1);
		} else {
			g_string_append(name, " [");
			text__append_printable(name, routines->profile->dsos.at[dso].name);
			g_string_append_c(name, ']');
		}
		if (!set_name(routines, ids[i], name))
			return false;
	}
	return true;
}

/* callgrind_annotate tells functions apart by file and name alone. */
static bool qualify_names(struct routines *routines, id_list *ids, bool numbered, GString *name)
{
	if (!sort_routines(routines, ids, compare_by_name))
		return false;
	for (u32 start = 0, end = 0; start < ids->nr; start = end) {
		while (end < ids->nr && !compare_names(routines, ids->at[start], ids->at[end]))
			end++;
		if (end - start > 1 &&
		    !qualify_run(routines, ids->at + start, end - start, numbered, name))
			return false;
	}
	return true;
}

/* The name is spelled as Valgrind does: function'caller'its_caller. */
static bool name_by_callers(struct routines *routines, u32 id, u32 stack, unsigned int nr_callers,
			    GString *name)
{
	const struct profile *profile = routines->profile;

	g_string_assign(name, routines->table.at[routines->table.at[id].function].name);
	while (nr_callers-- && (stack = profile->stacks.at[stack].parent)) {
		u32 caller = profile->frames.at[profile->stacks.at[stack].frame].function;

		g_string_append(g_string_append_c(name, '\''), routines->table.at[caller].name);
	}
	return set_name(routines, id, name);
}

static u32 routine_of_stack(struct routines *routines, u32 stack, unsigned int nr_callers,
			    GString *name)
{
	const struct profile *profile = routines->profile;
	u32 function = profile->frames.at[profile->stacks.at[stack].frame].function;
	u32 id = function, at = stack;

	for (u32 left = nr_callers; left && (at = profile->stacks.at[at].parent); left--) {
		u32 caller = profile->frames.at[profile->stacks.at[at].frame].function;

		id = intern_by(&routines->table, function,
			       &(struct routine){ id, caller, function });
		if (id == NO_ID)
			return NO_ID;
	}
	if (routines->table.at[id].name || name_by_callers(routines, id, stack, nr_callers, name))
		return id;
	return NO_ID;
}

static bool split_by_callers(struct routines *routines, unsigned int nr_callers, GString *name)
{
	routines->of_stack = g_try_new(u32, routines->profile->stacks.nr);
	for (u32 stack = 0; routines->of_stack && stack < routines->profile->stacks.nr; stack++) {
		routines->of_stack[stack] = routine_of_stack(routines, stack, nr_callers, name);
		if (routines->of_stack[stack] == NO_ID)
			return false;
	}
	return routines->of_stack;
}

/*
 * Readers take a function's inclusive cost from the calls to it, if there are any. So a function
 * that is outermost in one stack and called in another needs a caller in both.
 */
static bool add_root(struct routines *routines, GString *name)
{
	bool has_calls = routines->profile->has_stacks;

	vec__for_each(row, &routines->profile->rows)
		has_calls |= routines->profile->stacks.at[row->stack].parent != EMPTY_STACK;
	if (!has_calls)
		return true;
	routines->root = intern_by(&routines->table, function,
				   &(struct routine){ .base = NO_ID, .caller = NO_ID });
	return routines->root != NO_ID &&
	       set_name(routines, routines->root, g_string_assign(name, ROOT_NAME));
}

static bool build(struct routines *routines, const struct routine_options *options, id_list *ids)
{
	g_autoptr(GString) name = g_string_new(NULL);

	if (!add_functions(routines, options, name))
		return false;
	if (options->qualify && !(qualify_names(routines, ids, false, name) &&
				  qualify_names(routines, ids, true, name)))
		return false;
	if (options->nr_callers && !split_by_callers(routines, options->nr_callers, name))
		return false;
	if (!add_root(routines, name) || !sort_routines(routines, ids, compare_by_object))
		return false;
	for (u32 rank = 0; rank < ids->nr; rank++)
		routines->table.at[ids->at[rank]].rank = rank;
	return true;
}

struct routines *routines__new(const struct profile *profile, const struct routine_options *options,
			       GError **err)
{
	AUTO(routines) *routines = g_new0(struct routines, 1);
	id_list ids = {};
	bool ok;

	routines->profile = profile;
	routines->root = NO_ID;
	ok = build(routines, options, &ids) || fail_memory(err);
	vec__release(&ids);
	return ok ? g_steal_pointer(&routines) : NULL;
}

void routines__free(struct routines *routines)
{
	intern__release(&routines->table);
	arena__release(&routines->names);
	g_free(routines->of_stack);
	g_free(routines);
}

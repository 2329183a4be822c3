// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/select/notes.h"

#include "util/profile/keys.h"
#include "util/base/text.h"
#include "util/runtime/advice.h"

#define MAX_OBJECTS_NAMED 10
/* Finding the package of a file takes a while, so advice is for objects that matter. */
#define ADVISED_PERCENT 5
#define PARTLY_NAMED ": the runtime wrote its names late or never, or reused the addresses"
#define INTERPRETED_PERCENT 20

struct walk_summary profile__walk_summary(const struct profile *profile)
{
	struct walk_summary summary = {};

	for (u32 i = 0; i < profile->walk_ends.nr; i++) {
		const struct walk_end *end = &profile->walk_ends.at[i];

		if (end->stop == WALK_UNKNOWN || end->stop >= NR_WALK_STOPS)
			continue;
		summary.by_stop[end->stop] += end->samples;
		summary.walked += end->samples;
		summary.cut += walk_stop__is_cut(end->stop) ? end->samples : 0;
	}
	return summary;
}

u64 profile__nr_samples(const struct profile *profile)
{
	u64 samples = 0, walks = 0;

	vec__for_each(end, &profile->walk_ends)
		walks += end->samples;
	if (profile->branch_view == BRANCH_PAIRS)
		return walks;
	/* A waker restates the time of a wait, but has a sample of its own. */
	vec__for_each(metric, &profile->metrics) {
		enum heap_metric which = metric__of_heap(metric, NULL);

		if ((which == NR_HEAP_METRICS || which == HEAP_BYTES) &&
		    (!metric->restated || !strcmp(metric->name, METRIC_WAKER)))
			samples += metric->total_samples;
	}
	/* A block from before a rotated file has a stack, and no bytes allocated. */
	return profile__property(profile, PROPERTY_HEAP_INTERVAL) ? MAX(samples, walks) : samples;
}

static void note_loss(GPtrArray *notes, const struct profile *profile)
{
	u64 lost = profile->lost_samples, all = lost + profile__nr_samples(profile);

	if (lost)
		g_ptr_array_add(notes, g_strdup_printf("%.2f%% of the samples were lost (%" PRIu64
						       " of %" PRIu64 ")",
						       percent_of(lost, all), lost, all));
}

static struct code_origin origin_of(const struct dso *dso)
{
	return (struct code_origin){ dso->is_generated, runtime__find(dso->runtime) };
}

const char *profile__remedy(const struct profile *profile, enum walk_stop stop, u32 dso)
{
	u64 most = 0;

	for (u32 i = 0, wanted = dso; wanted == NO_ID && i < profile->walk_ends.nr; i++) {
		const struct walk_end *end = &profile->walk_ends.at[i];

		if (end->stop == stop && end->samples > most) {
			most = end->samples;
			dso = end->dso;
		}
	}
	return advice__for_cut(stop, profile->walk_setup,
			       origin_of(&profile->dsos.at[dso == NO_ID ? UNKNOWN_ID : dso]));
}

static void note_cut_stacks(GPtrArray *notes, const struct profile *profile)
{
	struct walk_summary walks = profile__walk_summary(profile);

	for (enum walk_stop stop = 0; stop < NR_WALK_STOPS; stop++) {
		const char *remedy = profile__remedy(profile, stop, NO_ID);

		if (!walk_stop__is_cut(stop) || !walks.by_stop[stop])
			continue;
		g_ptr_array_add(notes,
				g_strdup_printf("%.2f%% of the stacks are [truncated] (%" PRIu64
						"): %s%s%s",
						percent_of(walks.by_stop[stop],
							   profile__nr_samples(profile)),
						walks.by_stop[stop], walk_stop__cause(stop),
						remedy ? "; " : "", remedy ?: ""));
	}
}

GPtrArray *slice__notes(const struct slice *slice)
{
	GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);

	if (slice->unselected_total.value && !slice->total.value)
		g_ptr_array_add(notes, g_strdup(NOTHING_SELECTED));
	note_loss(notes, slice->profile);
	vec__for_each(property, &slice->profile->properties)
		if (g_str_has_prefix(property->key, PROPERTY_MISSING))
			g_ptr_array_add(notes, text__printable(property->value));
	note_cut_stacks(notes, slice->profile);
	if (profile__property(slice->profile, PROPERTY_NO_KERNEL))
		g_ptr_array_add(
			notes, g_strdup("Kernel time is not included: only user code was sampled"));
	if (profile__property(slice->profile, PROPERTY_FRAMES))
		g_ptr_array_add(notes, g_strdup(MIXED_FRAMES_NOTE));
	if (slice->estimated)
		g_ptr_array_add(
			notes,
			g_strdup("Stacks are estimated: the input has only the cost of each call"));
	return notes;
}

/*
 * This is the self cost of an object's code that has no name. @dso is 0 if no stack has such code.
 */
struct unnamed_code {
	u32 dso;
	u64 self;
};

/* Gives each frame its object if it has no name for lack of symbols or JIT names, or else 0. */
static bool mark_frames(const struct profile *profile, u32 *dso_of)
{
	bool any = false;

	for (u32 frame = 0; frame < profile->frames.nr; frame++) {
		const struct function *function = profile__function_of(profile, frame);
		const struct dso *dso = &profile->dsos.at[function->dso];

		if (function->dso != UNKNOWN_ID && (function->flags & FUNCTION_UNNAMED) &&
		    (dso->lacks_symbols || dso->is_generated)) {
			dso_of[frame] = function->dso;
			any = true;
		}
	}
	return any;
}

/* Frames that have a name count for objects[0], which is cleared at the end. */
static void find_nameless(const struct slice *slice, const struct filter *counted,
			  const u32 *dso_of, struct unnamed_code *objects, bool *selected)
{
	const struct stack *stacks = slice->profile->stacks.at;

	vec__for_each(row, &slice->rows) {
		if (counted && filter__has_leaf(counted, row->stack))
			objects[dso_of[stack__position(slice->profile, row->stack)]].self +=
				row->cost.value;
		selected[row->stack] = true;
	}
	for (u32 stack = slice->profile->stacks.nr - 1; stack > 0; stack--) {
		if (!selected[stack])
			continue;
		selected[stacks[stack].parent] = true;
		objects[dso_of[stacks[stack].frame]].dso = dso_of[stacks[stack].frame];
	}
	objects[UNKNOWN_ID] = (struct unnamed_code){};
}

static int compare_nameless(const void *a, const void *b, void *profile)
{
	const struct unnamed_code *x = a, *y = b;

	return FIRST_DIFFERENCE(COMPARE(y->self, x->self), COMPARE(!x->dso, !y->dso),
				dso__compare(profile, x->dso, y->dso));
}

/* The path of generated code is that of a perf map, which a runtime that was read does not need. */
static const char *source_of_names(const struct profile *profile, const struct dso *dso)
{
	const struct runtime *runtime = origin_of(dso).runtime;
	bool was_read =
		dso->is_generated && runtime && runtime->walker && profile->walk_setup.is_live;

	return dso->kernel || was_read ? dso->name : dso->path;
}

static char *describe_object(const struct slice *slice, const struct unnamed_code *code, u64 whole)
{
	const struct dso *dso = &slice->profile->dsos.at[code->dso];
	g_autofree char *path = text__printable(source_of_names(slice->profile, dso));
	bool matters = percent_of(code->self, slice->total.value) >= ADVISED_PERCENT;
	g_autofree char *remedy = NULL;

	if (!dso->lacks_symbols)
		return g_strdup_printf("No symbols for part of %s (%.2f%% self)%s", dso->name,
				       percent_of(code->self, whole), matters ? PARTLY_NAMED : "");
	if (dso->is_generated || (!dso->kernel && matters))
		remedy = advice__for_names(dso->path, origin_of(dso));
	return g_strdup_printf("No symbols for %s (%.2f%% self)%s%s", path,
			       percent_of(code->self, whole), remedy ? ": " : "", remedy ?: "");
}

static double percent_under(const struct slice *slice, const char *function)
{
	const struct profile *profile = slice->profile;
	const struct stack *stacks = profile->stacks.at;
	g_autofree bool *is_under = g_new0(bool, profile->stacks.nr);
	u64 cost = 0;

	for (u32 i = 1; i < profile->stacks.nr; i++)
		is_under[i] =
			is_under[stacks[i].parent] ||
			!strcmp(profile__function_of(profile, stacks[i].frame)->name, function);
	vec__for_each(row, &slice->rows)
		cost += is_under[row->stack] ? row->cost.value : 0;
	return percent_of(cost, slice->total.value);
}

/*
 * Where generated code has no names at all, the remedy for that covers this too. With the remedy in
 * force, the function still runs while the runtime starts.
 */
static void note_interpreter(GPtrArray *notes, const struct slice *slice, const struct dso *dso)
{
	const struct runtime *runtime = origin_of(dso).runtime;

	if (dso->is_generated && runtime && runtime->interpreter_function && !dso->lacks_symbols &&
	    percent_under(slice, runtime->interpreter_function) >= INTERPRETED_PERCENT)
		g_ptr_array_add(notes, g_strdup_printf("Interpreted functions are shown as %s: %s",
						       runtime->interpreter_function,
						       runtime->interpreter_remedy));
}

static GPtrArray *describe_nameless(const struct slice *slice, const struct unnamed_code *objects,
				    u64 whole)
{
	const struct profile *profile = slice->profile;
	GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
	u64 other_cost = 0;
	u32 others = 0;

	for (u32 i = 0; i < profile->dsos.nr && !notes->len; i++)
		note_interpreter(notes, slice, &profile->dsos.at[i]);
	for (u32 i = 0; i < profile->dsos.nr && objects[i].dso; i++) {
		if (i < MAX_OBJECTS_NAMED) {
			g_ptr_array_add(notes, describe_object(slice, &objects[i], whole));
		} else {
			others++;
			other_cost += objects[i].self;
		}
	}
	if (others)
		g_ptr_array_add(notes,
				g_strdup_printf("No symbols for %u more objects (%.2f%% self)",
						others, percent_of(other_cost, whole)));
	return notes;
}

GPtrArray *slice__symbol_notes(const struct slice *slice, struct share_base base, GError **err)
{
	const struct profile *profile = slice->profile;
	g_autofree struct unnamed_code *objects = calloc(profile->dsos.nr, sizeof(*objects));
	g_autofree bool *selected = calloc(profile->stacks.nr, sizeof(bool));
	g_autofree u32 *dso_of = calloc(profile->frames.nr, sizeof(u32));
	AUTO(filter) *filter = filter__new(profile, base.selection, NULL);

	if (!filter || !objects || !selected || !dso_of) {
		fail_memory(err);
		return NULL;
	}
	if (mark_frames(profile, dso_of))
		find_nameless(slice, base.only_named ? NULL : filter, dso_of, objects, selected);
	qsort_r(objects, profile->dsos.nr, sizeof(*objects), compare_nameless, (void *)profile);
	return describe_nameless(slice, objects, base.whole);
}

GPtrArray *slice__all_notes(const struct slice *slice, struct share_base base, GError **err)
{
	GPtrArray *symbol_notes = slice__symbol_notes(slice, base, err);
	GPtrArray *notes = symbol_notes ? slice__notes(slice) : NULL;

	if (notes)
		g_ptr_array_extend_and_steal(notes, symbol_notes);
	return notes;
}

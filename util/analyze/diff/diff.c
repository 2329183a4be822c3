// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/diff/diff.h"

#include <math.h>

#include "util/analyze/graph/cost-graph.h"
#include "util/analyze/diff/diff-match.h"
#include "util/analyze/select/notes.h"

/* Sampling alone gives a change of more than three standard errors to one function in 370. */
#define NOISE_SIGMAS 3.0

static const char *const side_names[NR_DIFF_SIDES] = { "before", "after" };

/* A count of n samples has a variance of n, and each stands for the mean period. */
static double variance_of(struct cost cost)
{
	return cost.samples ? (double)cost.value * (double)cost.value / (double)cost.samples : 0;
}

static struct diff_cost compare_costs(const struct diff *diff, struct cost before,
				      struct cost after, bool shares)
{
	double scale = shares ? diff->before_scale : 1;
	double spread = sqrt(variance_of(before) * scale * scale + variance_of(after));
	struct diff_cost cost = { { before, after } };
	double change = after.value >= before.value ? (double)(after.value - before.value) :
						      -(double)(before.value - after.value);

	cost.change = change;
	if (shares) {
		change = (double)after.value - (double)before.value * scale;
		cost.change = percent_of(after.value, diff->total.sides[DIFF_AFTER].value) -
			      percent_of(before.value, diff->total.sides[DIFF_BEFORE].value);
	}
	cost.noise = !cost.change || fabs(change) <= diff->noise_sigmas * spread;
	return cost;
}

static struct cost_graph *graph_of(struct diff *diff, enum diff_side side, GError **err)
{
	AUTO(slice) *slice = slice__new(diff->profile, side, NULL, 0, err);

	if (!slice || !slice__zoom(slice, &(struct zoom){ side, NO_ID, NO_ID }, err))
		return NULL;
	return cost_graph__new(slice, KEY_FUNCTION, err);
}

static bool add_entries(struct diff *diff, const struct cost_graph *before,
			const struct cost_graph *after)
{
	const struct profile *profile = diff->profile;

	for (u32 id = 0; id < profile->functions.nr; id++) {
		const struct graph_node *was = &before->nodes[id], *is = &after->nodes[id];
		const struct function *function = &profile->functions.at[id];
		struct diff_entry entry = {
			.object = profile->dsos.at[function->dso].name,
			.name = function->name,
			.self = compare_costs(diff, was->self, is->self, diff->shares),
			.inclusive =
				compare_costs(diff, was->inclusive, is->inclusive, diff->shares),
		};

		if ((was->inclusive.value || is->inclusive.value) &&
		    !vec__push(&diff->entries, entry))
			return false;
	}
	return true;
}

static int compare_changes(const struct diff_cost *a, const struct diff_cost *b)
{
	return FIRST_DIFFERENCE(COMPARE(a->noise, b->noise),
				COMPARE(fabs(b->change), fabs(a->change)),
				cost__compare(a->sides[DIFF_AFTER], b->sides[DIFF_AFTER]));
}

static int compare_entries(const void *left, const void *right, void *by_inclusive)
{
	const struct diff_entry *a = left, *b = right;
	int self = *(const bool *)by_inclusive ? 0 : compare_changes(&a->self, &b->self);

	return FIRST_DIFFERENCE(self, compare_changes(&a->inclusive, &b->inclusive),
				strcmp(a->name, b->name), strcmp(a->object, b->object));
}

/* An event that was recorded every time it happened was counted, and not sampled. */
static bool has_sampling_noise(const struct metric *metric)
{
	return metric->sampled && metric->total_value != metric->total_samples;
}

static bool compare_functions(struct diff *diff, bool by_inclusive, GError **err)
{
	const struct metric *metrics = diff->profile->metrics.at;
	AUTO(cost_graph) *before = graph_of(diff, DIFF_BEFORE, err);
	AUTO(cost_graph) *after = before ? graph_of(diff, DIFF_AFTER, err) : NULL;

	if (!after)
		return false;
	diff->metric = &metrics[DIFF_AFTER];
	if (has_sampling_noise(&metrics[DIFF_BEFORE]) || has_sampling_noise(&metrics[DIFF_AFTER]))
		diff->noise_sigmas = NOISE_SIGMAS;
	diff->total = compare_costs(diff, before->total, after->total, false);
	if (diff->shares && before->total.value && after->total.value)
		diff->before_scale = (double)after->total.value / (double)before->total.value;
	if (!add_entries(diff, before, after))
		return fail_memory(err);
	vec__sort(&diff->entries, compare_entries, &by_inclusive);
	return true;
}

/* Finds the same event in both profiles, even if its modifiers differ. */
static bool find_metrics(struct profile *const *profiles, const char *event, u32 *metrics,
			 GError **err)
{
	const char *name;
	g_autofree char *plain = NULL;

	metrics[DIFF_BEFORE] = profile__find_metric(profiles[DIFF_BEFORE], event, err);
	if (metrics[DIFF_BEFORE] == NO_ID) {
		g_prefix_error(err, "the first profile: ");
		return false;
	}
	name = profiles[DIFF_BEFORE]->metrics.at[metrics[DIFF_BEFORE]].name;
	plain = g_regex_match_simple(":[ukhIGHpPSDWe]+$", name, 0, 0) ?
			g_strndup(name, strrchr(name, ':') - name) :
			g_strdup(name);
	metrics[DIFF_AFTER] = profile__find_metric(profiles[DIFF_AFTER], name, NULL);
	if (metrics[DIFF_AFTER] == NO_ID)
		metrics[DIFF_AFTER] = profile__find_metric(profiles[DIFF_AFTER], plain, err);
	if (metrics[DIFF_AFTER] == NO_ID)
		g_prefix_error(err, "the second profile: ");
	return metrics[DIFF_AFTER] != NO_ID;
}

static void add_notes(struct diff *diff, struct slice *const *slices)
{
	const char *before = slices[DIFF_BEFORE]->metric->name;
	const char *after = slices[DIFF_AFTER]->metric->name;

	if (strcmp(before, after))
		g_ptr_array_add(diff->notes,
				g_strdup_printf("the events differ: %s before, and %s after",
						before, after));
	for (enum diff_side side = 0; side < NR_DIFF_SIDES; side++) {
		g_autoptr(GPtrArray) notes = slice__notes(slices[side]);

		for (guint i = 0; i < notes->len; i++)
			g_ptr_array_add(diff->notes, g_strdup_printf("%s: %s", side_names[side],
								     (char *)notes->pdata[i]));
	}
}

static bool match_profiles(struct diff *diff, struct profile *const *profiles,
			   const struct diff_options *options, GError **err)
{
	/* Stacks and edges cannot be held in one profile. */
	unsigned int flags = profiles[0]->has_stacks || profiles[1]->has_stacks ? SLICE_STACKS : 0;
	AUTO(slice) *before = NULL;
	AUTO(slice) *after = NULL;
	u32 metrics[NR_DIFF_SIDES];

	if (!find_metrics(profiles, options->event, metrics, err))
		return false;
	before = slice__new(profiles[0], metrics[0], options->selection, flags, err);
	after = before ? slice__new(profiles[1], metrics[1], options->selection, flags, err) : NULL;
	if (!after)
		return false;
	add_notes(diff, (struct slice *[]){ before, after });
	diff->profile = diff__match(before, after, err);
	return diff->profile;
}

struct diff *diff__new(struct profile *before, struct profile *after,
		       const struct diff_options *options, GError **err)
{
	AUTO(diff) *diff = g_new0(struct diff, 1);

	diff->notes = g_ptr_array_new_with_free_func(g_free);
	diff->shares = options->shares;
	diff->before_scale = 1;
	if (!match_profiles(diff, (struct profile *[]){ before, after }, options, err) ||
	    !compare_functions(diff, options->by_inclusive, err))
		return NULL;
	return g_steal_pointer(&diff);
}

void diff__free(struct diff *diff)
{
	g_clear_pointer(&diff->profile, profile__free);
	g_ptr_array_unref(diff->notes);
	vec__release(&diff->entries);
	g_free(diff);
}

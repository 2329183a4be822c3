// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/diff/diff.h"

#include <math.h>

#include "util/analyze/graph/cost-graph.h"
#include "util/analyze/diff/diff-match.h"
#include "util/analyze/diff/runs.h"
#include "util/analyze/select/notes.h"

/* Sampling alone gives a change of more than three standard errors to one function in 370. */
#define NOISE_SIGMAS 3.0
/* With fewer runs than this in all, the margin is over four standard errors. */
#define ENOUGH_RUNS 8

/* One cost, over the runs of each side. */
struct run_costs {
	struct cost sums[NR_DIFF_SIDES];
	/* This is of percentages of each run's total, if shares are compared. */
	struct spread spreads[NR_DIFF_SIDES];
	/* This means something only if the runs were taken in turn. */
	struct pairs pairs;
};

struct function_costs {
	struct run_costs self, inclusive;
};

static const char *const side_names[NR_DIFF_SIDES] = { "before", "after" };
static const char *const profile_names[NR_DIFF_SIDES] = { "the first profile",
							  "the second profile" };

/* A count of n samples has a variance of n, and each stands for the mean period. */
static double deviation_of(const struct diff *diff, const struct run_costs *costs,
			   enum diff_side side)
{
	struct cost cost = costs->sums[side];
	double period = cost.samples ? (double)cost.value / (double)cost.samples : 0;

	return sqrt((double)cost.value * MIN(period, diff->max_period)) / diff->nr_runs[side];
}

static double sampling_margin(const struct diff *diff, const struct run_costs *costs, double scale)
{
	return diff->noise_sigmas * hypot(deviation_of(diff, costs, DIFF_BEFORE) * scale,
					  deviation_of(diff, costs, DIFF_AFTER));
}

static double percent_of_total(const struct diff *diff, enum diff_side side, double value)
{
	return diff->total.means[side] ? 100 * value / diff->total.means[side] : 0;
}

static struct diff_cost compare_costs(const struct diff *diff, const struct run_costs *costs,
				      bool shares)
{
	struct diff_cost cost = { .margin = sampling_margin(diff, costs,
							    shares ? diff->before_scale : 1) };
	/* Unlike a double, this holds every 64-bit count exactly. */
	long double means[NR_DIFF_SIDES];

	for (enum diff_side side = 0; side < NR_DIFF_SIDES; side++) {
		means[side] = (long double)costs->sums[side].value / diff->nr_runs[side];
		cost.means[side] = (double)means[side];
		cost.sides[side] =
			(struct cost){ (u64)roundl(means[side]), costs->sums[side].samples };
	}
	cost.change = (double)(means[DIFF_AFTER] - means[DIFF_BEFORE]);
	if (shares) {
		cost.change = percent_of_total(diff, DIFF_AFTER, cost.means[DIFF_AFTER]) -
			      percent_of_total(diff, DIFF_BEFORE, cost.means[DIFF_BEFORE]);
		cost.margin = percent_of_total(
			diff, diff->total.means[DIFF_AFTER] ? DIFF_AFTER : DIFF_BEFORE,
			cost.margin);
	}
	/* A few runs can agree by luck, so the margin is never less than that of sampling. */
	cost.margin =
		fmax(cost.margin, spread_test__margin(&diff->spread, &costs->spreads[DIFF_BEFORE],
						      &costs->spreads[DIFF_AFTER], &costs->pairs));
	cost.noise = fabs(cost.change) <= cost.margin;
	return cost;
}

static void add_cost(struct run_costs *costs, enum diff_side side, struct cost cost, double scale)
{
	costs->sums[side].value += cost.value;
	costs->sums[side].samples += cost.samples;
	spread__add(&costs->spreads[side], (double)cost.value * scale);
	if (side == DIFF_AFTER)
		pairs__add(&costs->pairs, costs->spreads[DIFF_BEFORE].latest,
			   costs->spreads[DIFF_AFTER].latest);
}

static bool add_run(struct diff *diff, u32 run, struct run_costs *total,
		    struct function_costs *functions, GError **err)
{
	enum diff_side side = run < diff->nr_runs[DIFF_BEFORE] ? DIFF_BEFORE : DIFF_AFTER;
	AUTO(slice) *slice = slice__new(diff->profile, side, NULL, 0, err);
	AUTO(cost_graph) *graph = NULL;
	double scale;

	if (!slice || !slice__zoom(slice, &(struct zoom){ run, NO_ID, NO_ID }, err))
		return false;
	graph = cost_graph__new(slice, KEY_FUNCTION, err);
	if (!graph)
		return false;
	scale = diff->shares ? percent_of(1, graph->total.value) : 1;
	add_cost(total, side, graph->total, 1);
	for (u32 id = 0; id < diff->profile->functions.nr; id++) {
		add_cost(&functions[id].self, side, graph->nodes[id].self, scale);
		add_cost(&functions[id].inclusive, side, graph->nodes[id].inclusive, scale);
	}
	return true;
}

static bool add_entries(struct diff *diff, const struct function_costs *functions)
{
	const struct profile *profile = diff->profile;

	for (u32 id = 0; id < profile->functions.nr; id++) {
		const struct cost *sums = functions[id].inclusive.sums;
		const struct function *function = &profile->functions.at[id];
		struct diff_entry entry = {
			.object = profile->dsos.at[function->dso].name,
			.name = function->name,
			.function = id,
			.self = compare_costs(diff, &functions[id].self, diff->shares),
			.inclusive = compare_costs(diff, &functions[id].inclusive, diff->shares),
		};

		if ((sums[DIFF_BEFORE].value || sums[DIFF_AFTER].value) &&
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
	u32 nr_runs = diff->nr_runs[DIFF_BEFORE] + diff->nr_runs[DIFF_AFTER];
	g_autofree struct function_costs *functions =
		g_try_new0(struct function_costs, diff->profile->functions.nr);
	struct run_costs total = {};

	if (!functions)
		return fail_memory(err);
	for (u32 i = 0; i < nr_runs; i++)
		if (!add_run(diff, diff->run_order[i], &total, functions, err))
			return false;
	diff->metric = &metrics[DIFF_AFTER];
	if (diff->max_period &&
	    (has_sampling_noise(&metrics[DIFF_BEFORE]) || has_sampling_noise(&metrics[DIFF_AFTER])))
		diff->noise_sigmas = NOISE_SIGMAS;
	if (diff->spread.sigmas && nr_runs < ENOUGH_RUNS)
		g_ptr_array_add(
			diff->notes,
			g_strdup_printf("%u runs tell little of their spread, so the margin of "
					"noise is wide; five a side are enough",
					nr_runs));
	diff->total = compare_costs(diff, &total, false);
	if (diff->shares && diff->total.means[DIFF_BEFORE] && diff->total.means[DIFF_AFTER])
		diff->before_scale = diff->total.means[DIFF_AFTER] / diff->total.means[DIFF_BEFORE];
	if (!add_entries(diff, functions))
		return fail_memory(err);
	vec__sort(&diff->entries, compare_entries, &by_inclusive);
	return true;
}

/* Finds the event that another profile calls @name, even if its modifiers differ. */
static u32 find_same_metric(const struct profile *profile, const char *name, GError **err)
{
	g_autofree char *plain = g_regex_match_simple(":[ukhIGHpPSDWe]+$", name, 0, 0) ?
					 g_strndup(name, strrchr(name, ':') - name) :
					 g_strdup(name);
	u32 metric = profile__find_metric(profile, name, NULL);

	return metric != NO_ID ? metric : profile__find_metric(profile, plain, err);
}

static void add_notes(struct diff *diff, const struct slice *first, const struct slice *slice,
		      const char *name)
{
	g_autoptr(GPtrArray) notes = slice__notes(slice);

	if (strcmp(first->metric->name, slice->metric->name))
		g_ptr_array_add(diff->notes,
				g_strdup_printf("the events differ: %s before, and %s %s%s",
						first->metric->name, slice->metric->name,
						name == side_names[DIFF_AFTER] ? "" : "in ", name));
	for (guint i = 0; i < notes->len; i++)
		g_ptr_array_add(diff->notes,
				g_strdup_printf("%s: %s", name, (char *)notes->pdata[i]));
}

/* An allocation's variance is at most its estimate times the bytes that pass unseen before it. */
static double max_period_of(const struct slice *slice)
{
	const char *interval = profile__property(slice->profile, PROPERTY_HEAP_INTERVAL);
	bool of_mappings;

	if (!interval || metric__of_heap(slice->metric, &of_mappings) == NR_HEAP_METRICS)
		return (double)UINT64_MAX;
	return of_mappings ? 0 : g_ascii_strtod(interval, NULL) - 1;
}

/* The first slice decides the event for the others. */
static bool add_slices(struct diff *diff, GPtrArray *slices, const struct diff_runs *sides,
		       enum diff_side side, const struct diff_options *options, unsigned int flags,
		       GError **err)
{
	const struct diff_runs *runs = &sides[side];

	for (u32 i = 0; i < runs->nr; i++) {
		const struct slice *first = slices->len ? slices->pdata[0] : NULL;
		struct profile *profile = runs->profiles[i];
		u32 metric = first ? find_same_metric(profile, first->metric->name, err) :
				     profile__find_metric(profile, options->event, err);
		struct slice *slice;

		if (metric == NO_ID) {
			g_prefix_error(err,
				       "%s: ", runs->nr > 1 ? runs->names[i] : profile_names[side]);
			return false;
		}
		slice = slice__new(profile, metric, options->selection, flags, err);
		if (!slice)
			return false;
		g_ptr_array_add(slices, slice);
		diff->max_period = MAX(diff->max_period, max_period_of(slice));
		add_notes(diff, first ?: slice, slice,
			  runs->nr > 1 ? runs->names[i] : side_names[side]);
		if (!slice->total.value)
			diff->empty_run = runs->names[i];
		if (profile__property(profile, PROPERTY_CUT_SHORT))
			diff->cut_run = runs->names[i];
	}
	return true;
}

static bool match_profiles(struct diff *diff, const struct diff_runs *sides,
			   const struct diff_options *options, GError **err)
{
	g_autoptr(GPtrArray) slices = g_ptr_array_new_with_free_func((GDestroyNotify)slice__free);
	unsigned int flags = 0;

	/* Stacks and edges cannot be held in one profile. */
	for (enum diff_side side = 0; side < NR_DIFF_SIDES; side++)
		for (u32 i = 0; i < sides[side].nr; i++)
			flags |= sides[side].profiles[i]->has_stacks ? SLICE_STACKS : 0;
	if (!add_slices(diff, slices, sides, DIFF_BEFORE, options, flags, err) ||
	    !add_slices(diff, slices, sides, DIFF_AFTER, options, flags, err))
		return false;
	diff->profile = diff__match((struct slice **)slices->pdata, diff->nr_runs, err);
	return diff->profile;
}

/* The test is chosen by how the runs were made, before any cost is looked at. */
static void study_runs(struct diff *diff, const struct diff_runs *sides)
{
	u32 before = sides[DIFF_BEFORE].nr, after = sides[DIFF_AFTER].nr;
	char *failure = diff_runs__failure(sides);

	diff->run_order = g_new(u32, before + after);
	diff->spread = diff_runs__pair(sides, diff->run_order) ? spread_test__of_pairs(before) :
								 spread_test__new(before, after);
	diff->failed_run = failure;
	if (failure)
		g_ptr_array_add(diff->notes, failure);
}

struct diff *diff__new_of_runs(const struct diff_runs sides[NR_DIFF_SIDES],
			       const struct diff_options *options, GError **err)
{
	AUTO(diff) *diff = g_new0(struct diff, 1);

	diff->notes = g_ptr_array_new_with_free_func(g_free);
	diff->shares = options->shares;
	diff->before_scale = 1;
	for (enum diff_side side = 0; side < NR_DIFF_SIDES; side++)
		diff->nr_runs[side] = sides[side].nr;
	study_runs(diff, sides);
	if (!match_profiles(diff, sides, options, err) ||
	    !compare_functions(diff, options->by_inclusive, err))
		return NULL;
	return g_steal_pointer(&diff);
}

struct diff *diff__new(struct profile *before, struct profile *after,
		       const struct diff_options *options, GError **err)
{
	const struct diff_runs sides[] = { { &before, &profile_names[DIFF_BEFORE], 1 },
					   { &after, &profile_names[DIFF_AFTER], 1 } };

	return diff__new_of_runs(sides, options, err);
}

void diff__free(struct diff *diff)
{
	g_clear_pointer(&diff->profile, profile__free);
	g_ptr_array_unref(diff->notes);
	vec__release(&diff->entries);
	g_free(diff->run_order);
	g_free(diff);
}

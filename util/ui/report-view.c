// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/report-view.h"

#include "util/analyze/select/notes.h"
#include "util/base/text.h"

#define DEFAULT_ORDER "comm,dso,sym"
#define BRANCH_PAIRS_ORDER "comm,dso_from,sym_from,sym_to,cycles"
#define BRANCH_HISTORY_ORDER "srcline,sym,dso"

bool report_view__needs_lines(const struct report_view *view)
{
	return sort_order__with(&view->order, SORT_NEEDS_LINES) ||
	       view->text.chains.key != KEY_FUNCTION || view->branch_view == BRANCH_HISTORY;
}

/* Inlined frames take long to read, and change nothing in a plain table of self costs. */
bool report_view__needs_inlines(const struct report_view *view)
{
	const struct selection *selection = &view->read->selection;
	bool plain = view->children == CHOSEN_NO && view->chain_mode_given &&
		     view->text.chains.mode == CHAIN_NONE;

	return !plain || report_view__needs_lines(view) || view->parent ||
	       selection__needs_functions(selection);
}

static bool has_objects(const struct profile *profile)
{
	for (u32 i = 0; i < profile->functions.nr; i++)
		if (profile->functions.at[i].dso != UNKNOWN_ID)
			return true;
	return false;
}

static const char *default_order(const struct profile *profile)
{
	if (profile->branch_view != BRANCHES_IGNORED)
		return profile->branch_view == BRANCH_PAIRS ? BRANCH_PAIRS_ORDER :
							      BRANCH_HISTORY_ORDER;
	for (u32 i = 0; i < profile->contexts.nr; i++)
		if (*profile->contexts.at[i].comm && profile->metrics.at[0].sampled)
			return DEFAULT_ORDER;
	return has_objects(profile) ? "dso,sym" : "file,sym";
}

static void choose_chain_defaults(struct report_view *view, const struct profile *profile)
{
	struct chain_options *chains = &view->text.chains;
	bool has_calls = profile->has_stacks || profile->edges.nr;
	bool children = is_chosen(view->children, profile->branch_view == BRANCHES_IGNORED);

	if (profile->branch_view == BRANCH_PAIRS || !has_calls) {
		chains->mode = CHAIN_NONE;
		children = false;
	} else if (!view->chain_mode_given && profile->has_stacks) {
		chains->mode = CHAIN_GRAPH;
	} else if (!view->chain_mode_given) {
		chains->mode = sort_order__is_by_function(&view->order) ? CHAIN_CALLS : CHAIN_NONE;
	}
	if (!view->chain_key_given && profile->branch_view == BRANCH_HISTORY)
		chains->key = KEY_ADDRESS;
	view->children = children ? CHOSEN_YES : CHOSEN_NO;
	chains->bottom_up = is_chosen(view->bottom_up, !children);
	/*
	 * A table without trees is never abridged, because its most important lines are at the top
	 * anyway.
	 */
	view->text.abridge &= chains->mode != CHAIN_NONE;
}

/* Chooses the defaults that depend on the input, and checks the options against it. */
static bool choose_defaults(struct report_view *view, const struct profile *profile, GError **err)
{
	if (!profile->metrics.nr)
		return fail(err, "the input has no event, so there is nothing to report");
	if (view->order.nr_fields && !profile__property(profile, PROPERTY_FIELDS))
		return fail(err, "'%s' is not a sort key; perf-sf-report(1) lists them",
			    view->order.fields[0]);
	if (view->branch_view != BRANCH_PAIRS_IF_ANY && view->branch_view != profile->branch_view)
		return fail(err, "the input has no branch stacks: record with -b");
	if ((!view->order.nr && !sort_order__add(&view->order, default_order(profile), err)) ||
	    (view->parent && !sort_order__add(&view->order, "parent", err)))
		return false;
	choose_chain_defaults(view, profile);
	if (view->text.chains.mode == CHAIN_CALLS && !sort_order__has(&view->order, SORT_SYMBOL))
		return fail(err, "-g calls needs sym among the sort keys");
	return true;
}

static struct report_table *make_table(const struct report_view *view, struct profile *profile,
				       struct id_range metrics, GError **err)
{
	enum chain_mode mode = view->text.chains.mode;
	struct table_options options = {
		.order = &view->order,
		.selection = &view->read->selection,
		.children = view->children == CHOSEN_YES,
		.trees = mode != CHAIN_NONE && mode != CHAIN_CALLS,
		.graph = mode == CHAIN_CALLS,
		.parent = view->parent,
		.only_with_parent = view->only_with_parent,
		.only_named = view->only_named,
	};

	return report_table__new(profile, metrics, &options, err);
}

/* Of the tables of --heap, only that of the bytes allocated is shown unasked. */
static bool is_heap_detail(const struct metric *metric)
{
	bool of_mappings;
	enum heap_metric which = metric__of_heap(metric, &of_mappings);

	return which != NR_HEAP_METRICS && (which != HEAP_BYTES || of_mappings);
}

/*
 * Returns for each metric the first metric of the table that shows it, or NO_ID. As in perf, every
 * event with samples is shown. A callgrind file often has a dozen events, so by default only its
 * first is shown.
 */
static u32 *plan_tables(const struct report_view *view, const struct profile *profile, GError **err)
{
	u32 chosen = profile__find_metric(profile, view->event, err), *plan;

	if (chosen == NO_ID)
		return NULL;
	plan = calloc(profile->metrics.nr, sizeof(u32));
	if (!plan) {
		fail_memory(err);
		return NULL;
	}
	for (u32 i = 0; i < profile->metrics.nr; i++) {
		const struct metric *metric = &profile->metrics.at[i];
		bool grouped = !view->json && is_chosen(view->group, metric->sampled);

		plan[i] = i == chosen ? i : NO_ID;
		if (view->event || metric->restated || !metric__has_cost(metric) ||
		    (metric->sampled && !view->json && is_heap_detail(metric)))
			continue;
		if (grouped && view->group == CHOSEN_YES)
			plan[i] = chosen;
		else if (grouped && plan[metric->leader] != NO_ID)
			plan[i] = plan[metric->leader];
		else if (metric->sampled || view->json || view->group == CHOSEN_NO)
			plan[i] = i;
	}
	return plan;
}

bool report_view__prepare(struct report_view *view, const struct profile *profile, GError **err)
{
	g_clear_pointer(&view->plan, free);
	if (choose_defaults(view, profile, err))
		view->plan = plan_tables(view, profile, err);
	return view->plan;
}

void report_view__release(struct report_view *view)
{
	sort_order__release(&view->order);
	g_clear_pointer(&view->parent, g_regex_unref);
	g_clear_pointer(&view->plan, free);
}

static struct report_table *planned_table(const struct report_view *view, struct profile *profile,
					  u32 first, GError **err)
{
	g_autofree u32 *ids = calloc(profile->metrics.nr, sizeof(u32));
	struct id_range metrics = { ids };

	if (!ids) {
		fail_memory(err);
		return NULL;
	}
	for (u32 i = first; i < profile->metrics.nr; i++)
		if (view->plan[i] == first)
			ids[metrics.nr++] = i;
	return make_table(view, profile, metrics, err);
}

static bool print_json(const struct report_view *view, struct profile *profile, FILE *out,
		       GError **err)
{
	struct json_writer json = { out, .indent = 1, .digits = 8 };

	json__begin_object(&json, NULL);
	json__count(&json, "lost_samples", profile->lost_samples);
	json__begin_array(&json, "events");
	for (u32 i = 0; i < profile->metrics.nr; i++) {
		AUTO(report_table) *table = NULL;

		if (view->plan[i] != i)
			continue;
		table = planned_table(view, profile, i, err);
		if (!table || !text__write_table_json(&json, table, &view->text, err))
			return false;
	}
	json__end_array(&json);
	json__end_object(&json);
	return true;
}

static void print_fact(FILE *out, const char *name, const char *value)
{
	g_autofree char *line = g_strconcat(name, ": ", value, NULL);
	g_autofree char *text = text__printable(line);

	fprintf(out, "# %s\n", text);
}

/* As in perf, a key for which one value was selected needs no column. */
static void hide_selected_keys(struct report_view *view, FILE *out)
{
	static const enum sort_kind kinds[] = {
		[SELECT_COMMS] = SORT_COMM, [SELECT_DSOS] = SORT_DSO
	};
	const struct selection *selection = &view->read->selection;
	u32 shown = view->order.nr;

	for (u32 key = 0; key < view->order.nr; key++) {
		for (u32 i = 0; i < ARRAY_SIZE(kinds); i++) {
			if (view->order.at[key].kind != kinds[i] ||
			    !selection__uses(selection, i) ||
			    g_hash_table_size(selection->names[i]) != 1 || shown == 1)
				continue;
			shown--;
			view->text.hidden_keys |= 1U << key;
			if (!view->text.quiet)
				print_fact(out, view->order.at[key].name, selection->text[i]);
		}
	}
}

/* Prints each of @notes as a comment line, and frees the list. */
static void print_notes(FILE *out, const struct report_view *view, GPtrArray *notes)
{
	for (guint i = 0; i < notes->len; i++)
		text__print_note(out, &view->text, notes->pdata[i]);
	g_ptr_array_unref(notes);
}

static void print_opening(FILE *out, const struct report_table *table,
			  const struct report_view *view)
{
	const struct profile *profile = table->profile;
	g_autoptr(GString) others = g_string_new(NULL);

	for (u32 i = 0; i < profile->metrics.nr; i++)
		if (view->plan[i] == NO_ID && metric__has_cost(&profile->metrics.at[i]))
			g_string_append_printf(others, "%s%s", others->len ? ", " : "",
					       profile->metrics.at[i].name);
	if (table->columns[0].slice->metric->sampled)
		fprintf(out, "# Total Lost Samples: %" PRIu64 "\n", profile->lost_samples);
	print_notes(out, view, slice__notes(table->columns[0].slice));
	if (others->len)
		print_fact(out, "Also for --event", others->str);
	fprintf(out, "#\n");
}

static bool print_table(const struct report_view *view, const struct report_table *table, FILE *out,
			GError **err)
{
	GPtrArray *notes;

	if (!text__print_table(out, table, &view->text, err))
		return false;
	fputc('\n', out);
	if (!view->text.quiet) {
		notes = slice__symbol_notes(table->columns[0].slice,
					    text__share_base(table, &view->text), err);
		if (!notes)
			return false;
		print_notes(out, view, notes);
	}
	fputc('\n', out);
	return true;
}

static bool print_tables(struct report_view *view, struct profile *profile, FILE *out, GError **err)
{
	bool first = true;

	if (!view->text.hierarchy && !view->text.nr_fields)
		hide_selected_keys(view, out);
	for (u32 i = 0; i < profile->metrics.nr; i++) {
		AUTO(report_table) *table = NULL;

		if (view->plan[i] != i)
			continue;
		table = planned_table(view, profile, i, err);
		if (!table)
			return false;
		if (!table->order.nr)
			diag__warn(
				view->read->diag,
				metric__has_cost(&profile->metrics.at[i]) ?
					"nothing of '%s' is selected: check the names and times in the options, or lower --percent-limit" :
					"'%s' has no samples: record for longer; the summary of record gives the likely reason",
				profile->metrics.at[i].name);
		if (first && !view->text.quiet)
			print_opening(out, table, view);
		first = false;
		if (!print_table(view, table, out, err))
			return false;
	}
	return true;
}

bool report_view__print(struct report_view *view, struct profile *profile, FILE *out, GError **err)
{
	return view->json ? print_json(view, profile, out, err) :
			    print_tables(view, profile, out, err);
}

void profile__print_properties(const struct profile *profile, FILE *out)
{
	fprintf(out, "# ========\n");
	vec__for_each(property, &profile->properties)
		if (!g_str_has_prefix(property->key, "part "))
			print_fact(out, property->key, property->value);
	vec__for_each(metric, &profile->metrics)
		print_fact(out, "event", metric->name);
	fprintf(out, "# ========\n#\n");
}

// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/report.h"

#include <unistd.h>

#include "util/ui/pager.h"
#include "util/analyze/select/notes.h"
#include "util/base/json.h"
#include "util/base/text.h"
#include "util/import/import.h"
#include "util/ui/tui.h"

#define DEFAULT_ORDER "comm,dso,sym"
#define BRANCH_PAIRS_ORDER "comm,dso_from,sym_from,sym_to,cycles"
#define BRANCH_HISTORY_ORDER "srcline,sym,dso"

static bool is_chosen(enum choice choice, bool otherwise)
{
	return choice == UNCHOSEN ? otherwise : choice == CHOSEN_YES;
}

/* Inlined frames take long to read, and change nothing in a plain table of self costs. */
static bool needs_inlines(const struct report *report, const struct import_options *options)
{
	const struct selection *selection = &report->input->read.selection;
	bool plain = report->children == CHOSEN_NO && report->chain_mode_given &&
		     report->text.chains.mode == CHAIN_NONE;

	return report->mode == REPORT_TABLE && (!plain || options->lines || report->parent ||
						selection__uses(selection, SELECT_FOCUS) ||
						selection__uses(selection, SELECT_IGNORE));
}

static struct profile *load(struct report *report, bool for_tui, GError **err)
{
	const struct sort_order *order = &report->order;
	struct import_options options = {
		.read = &report->input->read,
		.lines = sort_order__with(order, SORT_NEEDS_LINES) ||
			 report->text.chains.key != KEY_FUNCTION ||
			 report->branch_view == BRANCH_HISTORY,
		.by_cpu = sort_order__has(order, SORT_CPU),
		.time_quantum = sort_order__has(order, SORT_TIME) ? report->time_quantum : 0,
		.fields = (const char *const *)order->fields,
		.branch_view = for_tui || report->mode != REPORT_TABLE ? BRANCHES_IGNORED :
									 report->branch_view,
	};

	report->input->read.no_inline |= !for_tui && !needs_inlines(report, &options);
	return import__load(input__paths(report->input), &options, err);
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

static void settle_chains(struct report *report, const struct profile *profile)
{
	struct chain_options *chains = &report->text.chains;
	bool has_calls = profile->has_stacks || profile->edges.nr;
	bool children = is_chosen(report->children, profile->branch_view == BRANCHES_IGNORED);

	if (profile->branch_view == BRANCH_PAIRS || !has_calls) {
		chains->mode = CHAIN_NONE;
		children = false;
	} else if (!report->chain_mode_given && profile->has_stacks) {
		chains->mode = CHAIN_GRAPH;
	} else if (!report->chain_mode_given) {
		chains->mode =
			sort_order__is_by_function(&report->order) ? CHAIN_CALLS : CHAIN_NONE;
	}
	if (!report->chain_key_given && profile->branch_view == BRANCH_HISTORY)
		chains->key = KEY_ADDRESS;
	report->children = children ? CHOSEN_YES : CHOSEN_NO;
	chains->bottom_up = is_chosen(report->bottom_up, !children);
	/* A plain table is as long as it is, and is read from the top. */
	report->text.abridge &= chains->mode != CHAIN_NONE;
}

/* The defaults that depend on what the input turned out to be. */
static bool settle(struct report *report, const struct profile *profile, GError **err)
{
	if (!profile->metrics.nr)
		return fail(err, "the input has no event");
	if (report->order.nr_fields && !profile__property(profile, PROPERTY_FIELDS))
		return fail(err, "'%s' is not a sort key", report->order.fields[0]);
	if (report->branch_view != BRANCH_PAIRS_IF_ANY &&
	    report->branch_view != profile->branch_view)
		return fail(err, "the input has no branch stacks");
	if ((!report->order.nr && !sort_order__add(&report->order, default_order(profile), err)) ||
	    (report->parent && !sort_order__add(&report->order, "parent", err)))
		return false;
	settle_chains(report, profile);
	if (report->text.chains.mode == CHAIN_CALLS &&
	    !sort_order__has(&report->order, SORT_SYMBOL))
		return fail(err, "-g calls needs sym among the sort keys");
	return true;
}

static struct table *make_table(const struct report *report, struct profile *profile,
				struct id_range metrics, GError **err)
{
	enum chain_mode mode = report->text.chains.mode;
	struct table_options options = {
		.order = &report->order,
		.selection = &report->input->read.selection,
		.children = report->children == CHOSEN_YES,
		.trees = mode != CHAIN_NONE && mode != CHAIN_CALLS,
		.graph = mode == CHAIN_CALLS,
		.parent = report->parent,
		.only_with_parent = report->only_with_parent,
		.only_named = report->only_named,
	};

	return table__new(profile, metrics, &options, err);
}

static bool has_cost(const struct metric *metric)
{
	return metric->total_value || metric->total_samples;
}

/*
 * For each metric, the first metric of the table that shows it, or NO_ID. As in perf, every event
 * with samples is shown. Counted costs come by the dozen, so only the first is, unless asked.
 */
static u32 *plan_tables(const struct report *report, const struct profile *profile, GError **err)
{
	u32 chosen = profile__find_metric(profile, report->event, err), *plan;

	if (chosen == NO_ID)
		return NULL;
	plan = g_new0(u32, profile->metrics.nr);
	for (u32 i = 0; i < profile->metrics.nr; i++) {
		const struct metric *metric = &profile->metrics.at[i];
		bool grouped = !report->json && is_chosen(report->group, metric->sampled);

		plan[i] = i == chosen ? i : NO_ID;
		if (report->event || metric->restated || !has_cost(metric))
			continue;
		if (grouped && report->group == CHOSEN_YES)
			plan[i] = chosen;
		else if (grouped && plan[metric->leader] != NO_ID)
			plan[i] = plan[metric->leader];
		else if (metric->sampled || report->json || report->group == CHOSEN_NO)
			plan[i] = i;
	}
	return plan;
}

static struct table *planned_table(const struct report *report, struct profile *profile,
				   const u32 *plan, u32 first, GError **err)
{
	g_autofree u32 *ids = g_new(u32, profile->metrics.nr);
	struct id_range metrics = { ids };

	for (u32 i = first; i < profile->metrics.nr; i++)
		if (plan[i] == first)
			ids[metrics.nr++] = i;
	return make_table(report, profile, metrics, err);
}

static bool print_json(const struct report *report, struct profile *profile, const u32 *plan,
		       GError **err)
{
	json_auto_t *events = json_array();

	for (u32 i = 0; i < profile->metrics.nr; i++) {
		AUTO(table) *table = NULL;
		json_t *event;

		if (plan[i] != i)
			continue;
		table = planned_table(report, profile, plan, i, err);
		event = table ? text__table_as_json(table, &report->text, err) : NULL;
		if (!event)
			return false;
		json__append(&events, event);
	}
	return json__write(json_pack("{so sO}", "lost_samples", json__count(profile->lost_samples),
				     "events", events),
			   stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(8), err);
}

static void print_fact(const char *name, const char *value)
{
	g_autofree char *line = g_strconcat(name, ": ", value, NULL);
	g_autofree char *text = text__printable(line);

	printf("# %s\n", text);
}

/* As in perf, a key for which one value was selected needs no column. */
static void hide_selected_keys(struct report *report)
{
	static const enum sort_kind kinds[] = {
		[SELECT_COMMS] = SORT_COMM, [SELECT_DSOS] = SORT_DSO
	};
	const struct selection *selection = &report->input->read.selection;
	u32 shown = report->order.nr;

	for (u32 key = 0; key < report->order.nr; key++) {
		for (u32 i = 0; i < ARRAY_SIZE(kinds); i++) {
			if (report->order.at[key].kind != kinds[i] ||
			    !selection__uses(selection, i) ||
			    g_hash_table_size(selection->names[i]) != 1 || shown == 1)
				continue;
			shown--;
			report->text.hidden_keys |= 1U << key;
			if (!report->text.quiet)
				print_fact(report->order.at[key].name, selection->text[i]);
		}
	}
}

static void print_opening(const struct table *table, const u32 *plan)
{
	const struct profile *profile = table->profile;
	g_autoptr(GString) others = g_string_new(NULL);

	for (u32 i = 0; i < profile->metrics.nr; i++)
		if (plan[i] == NO_ID && has_cost(&profile->metrics.at[i]))
			g_string_append_printf(others, "%s%s", others->len ? ", " : "",
					       profile->metrics.at[i].name);
	if (table->columns[0].slice->metric->sampled)
		printf("# Total Lost Samples: %" PRIu64 "\n", profile->lost_samples);
	text__print_comments(stdout, slice__notes(table->columns[0].slice));
	if (others->len)
		print_fact("Also for --event", others->str);
	printf("#\n");
}

static bool print_tables(struct report *report, struct profile *profile, const u32 *plan,
			 GError **err)
{
	bool quiet = report->text.quiet, first = true;

	hide_selected_keys(report);
	for (u32 i = 0; i < profile->metrics.nr; i++) {
		AUTO(table) *table = NULL;

		if (plan[i] != i)
			continue;
		table = planned_table(report, profile, plan, i, err);
		if (!table)
			return false;
		if (!table->order.nr)
			diag__warn(report->input->read.diag,
				   has_cost(&profile->metrics.at[i]) ?
					   "nothing of '%s' is selected" :
					   "'%s' has no samples",
				   profile->metrics.at[i].name);
		if (first && !quiet)
			print_opening(table, plan);
		first = false;
		if (!text__print_table(stdout, table, &report->text, err))
			return false;
		printf("\n");
		if (!quiet)
			text__print_comments(stdout, slice__symbol_notes(table->columns[0].slice));
		printf("\n");
	}
	return true;
}

static void print_properties(const struct profile *profile)
{
	printf("# ========\n");
	vec__for_each(property, &profile->properties)
		if (!g_str_has_prefix(property->key, "part "))
			print_fact(property->key, property->value);
	vec__for_each(metric, &profile->metrics)
		print_fact("event", metric->name);
	printf("# ========\n#\n");
}

/* Recordings know more about themselves than their profiles do. Standard input reads only once. */
static bool print_headers(struct report *report, const struct profile *profile, GError **err)
{
	AUTO(profile) *loaded = NULL;
	bool printed = false;

	for (const char *const *path = input__paths(report->input); *path; path++)
		if (g_file_test(*path, G_FILE_TEST_IS_REGULAR) &&
		    !report__print_header(report, *path, &printed, err))
			return false;
	if (printed)
		return true;
	if (!profile)
		profile = loaded = load(report, false, err);
	if (profile)
		print_properties(profile);
	return profile;
}

static bool print_profile(struct report *report, struct profile *profile, GError **err)
{
	g_autofree u32 *plan = NULL;
	AUTO(pager) *pager = NULL;

	if (report->mode == REPORT_TABLE &&
	    (!settle(report, profile, err) || !(plan = plan_tables(report, profile, err))))
		return false;
	report->text.colour =
		is_chosen(report->colour, isatty(STDOUT_FILENO) && !getenv("NO_COLOR"));
	pager = pager__start();
	if (report->header && !print_headers(report, profile, err))
		return false;
	if (plan)
		return (report->json ? print_json(report, profile, plan, err) :
				       print_tables(report, profile, plan, err));
	if (report->json)
		return json__write(text__walks_as_json(profile), stdout, JSON_INDENT(1), err);
	text__print_walks(stdout, profile);
	return true;
}

static bool browse(struct report *report, struct profile *profile, GError **err)
{
	const char *const *inputs = input__paths(report->input);
	struct tui_options options = {
		.title = inputs[0],
		.read = &report->input->read,
		.prefix_maps = (const char *const *)report->prefix_maps->pdata,
		.metric = profile__find_metric(profile, report->event, err),
		.by_self = report->children == CHOSEN_NO,
		.bottom_up = is_chosen(report->bottom_up, report->children == CHOSEN_NO),
	};

	return options.metric != NO_ID && tui__run(profile, &options, err);
}

static bool run(struct report *report, GError **err)
{
	bool in_tui = is_chosen(report->tui, !report->wants_text) && tui__available();
	AUTO(profile) *profile = NULL;

	if (report->tui == CHOSEN_YES && !in_tui)
		return fail(err, "--tui needs a terminal");
	if (report->mode == REPORT_HEADER_ONLY)
		return print_headers(report, NULL, err);
	if (report->mode == REPORT_STATS) {
		for (const char *const *path = input__paths(report->input); *path; path++)
			if (!report__print_stats(report, *path, err))
				return false;
		return true;
	}
	profile = load(report, in_tui, err);
	return profile && (in_tui ? browse : print_profile)(report, profile, err);
}

static int cmd_report(int argc, char **argv)
{
	g_autoptr(GError) err = NULL;
	struct report report;
	bool ok;

	report__parse(&report, argc, argv);
	ok = run(&report, &err);
	report__release(&report);
	return ok ? EXIT_SUCCESS : command__fail(err);
}
DEFINE_COMMAND(cmd_report, "report", "Show where the cost of a profile lies");

// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/report.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "builtin/export.h"
#include "util/script/dump.h"
#include "util/ui/pager.h"
#include "util/ui/recording-info.h"
#include "util/ui/tui/tui.h"

struct import_options report__import_options(struct report *report, bool for_tui)
{
	const struct sort_order *order = &report->view.order;
	struct import_options options = {
		.read = &report->input->read,
		.lines = report_view__needs_lines(&report->view),
		.by_cpu = sort_order__has(order, SORT_CPU),
		.by_pmu = sort_order__has(order, SORT_PMU),
		.by_waker = sort_order__has(order, SORT_WAKER),
		.processes = report->mode == REPORT_PROCESSES ||
			     sort_order__has(order, SORT_COMMAND_LINE),
		.time_quantum = sort_order__has(order, SORT_TIME) ? report->time_quantum : 0,
		.fields = (const char *const *)order->fields,
		.branch_view = for_tui || report->mode != REPORT_TABLE ? BRANCHES_IGNORED :
									 report->view.branch_view,
	};

	for (int i = 0; report->mode == REPORT_PROCESSES && i < NR_CRITERIA; i++)
		if (selection__uses(&options.read->selection, i))
			command__usage_error(
				"--processes draws the whole tree, and takes no filter: leave out the options that select");
	if (!for_tui &&
	    (report->mode != REPORT_TABLE || !report_view__needs_inlines(&report->view)))
		report->input->read.no_inline = true;
	if (for_tui || (report->mode == REPORT_TABLE && !report->view.json))
		input__prefer_mixed_frames(report->input);
	return options;
}

static struct profile *load(struct report *report, bool for_tui, GError **err)
{
	const struct import_options options = report__import_options(report, for_tui);

	return import__load(input__paths(report->input), &options, err);
}

/* An option that asks for all entries also gets all of each line. */
void report__suit_output(struct report *report)
{
	struct text_options *text = &report->view.text;
	struct winsize size;

	text->colour = is_chosen(report->colour, isatty(STDOUT_FILENO) && !getenv("NO_COLOR"));
	if (text->abridge && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		text->max_width = size.ws_col;
}

/*
 * A recording's own header says more than its profile does, so it is printed where the file can be
 * read again. Other inputs show the profile's properties.
 */
static bool print_headers(struct report *report, const struct profile *profile, GError **err)
{
	AUTO(profile) *loaded = NULL;
	bool printed = false;

	if (!recording_info__print_headers(stdout, input__paths(report->input),
					   &report->input->read, report->topology, &printed, err))
		return false;
	if (printed)
		return true;
	if (!profile)
		profile = loaded = load(report, false, err);
	if (profile)
		profile__print_properties(profile, stdout);
	return profile;
}

static bool print_thread_counts(struct report *report, GError **err)
{
	for (const char *const *path = input__paths(report->input); report->thread_counts && *path;
	     path++)
		if (!recording_info__print_threads(stdout, *path, &report->input->read, err))
			return false;
	return true;
}

static bool dump_records(struct report *report, GError **err)
{
	AUTO(pager) *pager = pager__start();

	for (const char *const *path = input__paths(report->input); *path; path++)
		if (!script__dump_records(*path, &report->input->read, stdout, err) ||
		    (g_file_test(*path, G_FILE_TEST_IS_REGULAR) &&
		     !recording_info__print_stats(stdout, (const char *[]){ *path, NULL },
						  &report->input->read, err)))
			return false;
	return true;
}

static bool print_profile(struct report *report, struct profile *profile, GError **err)
{
	AUTO(pager) *pager = NULL;

	report__suit_output(report);
	if (report->mode == REPORT_TABLE && !report_view__prepare(&report->view, profile, err))
		return false;
	pager = pager__start();
	if (report->header && !print_headers(report, profile, err))
		return false;
	if (report->mode == REPORT_TABLE)
		return report_view__print(&report->view, profile, stdout, err) &&
		       print_thread_counts(report, err);
	if (report->mode == REPORT_PROCESSES)
		return text__print_processes(stdout, profile, report->view.json, err);
	return text__print_walks(stdout, profile, report->view.json, err);
}

static bool browse(struct report *report, struct profile *profile, GError **err)
{
	const char *const *inputs = input__paths(report->input);
	struct tui_options options = {
		.title = inputs[0],
		.read = &report->input->read,
		.prefix_maps = (const char *const *)report->prefix_maps->pdata,
		.metric = profile__find_metric(profile, report->view.event, err),
		.by_self = report->view.children == CHOSEN_NO,
		.bottom_up = is_chosen(report->view.bottom_up, report->view.children == CHOSEN_NO),
	};

	return options.metric != NO_ID && tui__run(profile, &options, err);
}

/* The browser may be one for the terminal, so it gets ours, and is waited for. */
static bool open_in_browser(const char *path, GError **err)
{
	const char *browser = getenv("BROWSER");
	g_autofree char *script =
		g_strconcat(browser && *browser ? browser : "xdg-open", " \"$1\"", NULL);
	const char *words[] = { "/bin/sh", "-c", script, "sh", path, NULL };
	int status;

	if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL,
			  NULL, NULL, &status, err))
		return false;
	return !status ||
	       fail(err, "no browser opened %s: open it yourself, or set BROWSER to a command",
		    path);
}

/* The browser may read the page after this command has ended, so a temporary one stays. */
static bool show_page(struct report *report, GError **err)
{
	const struct export_options options = {
		.event = report->view.event,
		.with_source = report->with_source,
		.prefix_maps = (const char *const *)report->prefix_maps->pdata,
		.inverted = is_chosen(report->view.bottom_up, report->view.children == CHOSEN_NO),
	};
	g_autofree char *unique = g_uuid_string_random();
	g_autofree char *name = g_strconcat("perf-sf-", unique, ".html", NULL);
	g_autofree char *path = *report->web ? g_canonicalize_filename(report->web, NULL) :
					       g_build_filename(g_get_tmp_dir(), name, NULL);
	AUTO(output) *output =
		output__open(path, *report->web ? 0666 : 0600, input__paths(report->input), err);

	if (!output || !input__export(report->input, &html_exporter, options, output, err))
		return false;
	fprintf(stderr, "Wrote %s\n", path);
	return open_in_browser(path, err);
}

static bool run(struct report *report, GError **err)
{
	bool in_tui = is_chosen(report->tui, !report->wants_text) && tui__available();
	AUTO(profile) *profile = NULL;

	if (report->web)
		return show_page(report, err);
	if (report->tui == CHOSEN_YES && !in_tui)
		return fail(err, "--tui needs a terminal; --stdio prints text instead");
	if (report->mode == REPORT_HEADER_ONLY)
		return print_headers(report, NULL, err);
	if (report->mode == REPORT_DUMP)
		return dump_records(report, err);
	if (report->mode == REPORT_STATS)
		return recording_info__print_stats(stdout, input__paths(report->input),
						   &report->input->read, err);
	profile = load(report, in_tui, err);
	return profile && (in_tui ? browse : print_profile)(report, profile, err);
}

static int cmd_report(int argc, char **argv)
{
	g_autoptr(GError) err = NULL;
	struct report report;
	bool ok;

	report__init(&report);
	command__parse(&report_argp, argc, argv, &report);
	report__check(&report);
	ok = run(&report, &err);
	report__release(&report);
	return ok ? EXIT_SUCCESS : command__fail(err);
}
DEFINE_COMMAND(cmd_report, "report", "Show where the cost of a profile lies");

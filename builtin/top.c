// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/top.h"

#include "util/ui/tui/tui.h"

static bool run(struct top_request *request, struct capture_stats *stats, GError **err)
{
	struct report *report = &request->report;
	struct top_options *options = &request->options;
	struct diag **diag = &report->input->read.diag;
	struct import_options import;

	options->in_tui = is_chosen(report->tui, !report->wants_text) && tui__available();
	if (report->tui == CHOSEN_YES && !options->in_tui)
		return fail(err, "--tui needs a terminal; --stdio prints text instead");
	if (options->in_tui) {
		diag__free(*diag);
		*diag = diag__new(false);
	} else {
		report__suit_output(report);
	}
	top_request__choose_defaults(request, options->in_tui);
	request->sampling.diag = *diag;
	import = report__import_options(report, options->in_tui);
	options->view = &report->view;
	options->prefix_maps = (const char *const *)report->prefix_maps->pdata;
	return top__run(options, &request->sampling, &import, stats, err);
}

static int top(int argc, char **argv)
{
	struct capture_stats stats = {};
	g_autoptr(GError) err = NULL;
	struct top_request request;
	bool ok;

	top_request__parse(&request, argc, argv);
	ok = run(&request, &stats, &err);
	top_request__release(&request);
	return ok ? stats.exit_status : command__fail(err);
}
DEFINE_COMMAND(top, "top", "Show where the cost of running programs lies, as they run");

// SPDX-License-Identifier: GPL-2.0-only
/* top samples with the options of record, and shows with some of those of report. */
#include "builtin/option-values.h"
#include "builtin/top.h"

#define DEFAULT_INTERVAL (2 * NSEC_PER_SEC)
#define LEAST_INTERVAL (NSEC_PER_SEC / 10)

enum {
	OPT_NO_DECAY = 0x100,
};

static const struct argp_option option_table[] = {
	{ "delay", 'd', "SECONDS", 0, "The time from one refresh to the next (2)" },
	{ "entries", 'E', "N", 0, "The lines of a table in text (what fits, or 20)" },
	{ "zero", 'z', .doc = "Show only the samples of the last interval" },
	{ "no-decay", OPT_NO_DECAY, .doc = "Let samples add up" },
	{ NULL, 'g', .doc = "Sort by inclusive cost, and draw call chains in text" },
	{ "hide_kernel_symbols", 'K', .doc = "The same as --all-user" },
	{ "hide_user_symbols", 'U', .doc = "The same as --all-kernel" },
	{ "mmap-pages", 'm', "PAGES|SIZE", 0, "The size of each CPU's ring" },
	{},
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct top_request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &request->capture;
		state->child_inputs[1] = &request->report;
		break;
	case ARGP_KEY_ARG:
		request->sampling.command = &state->argv[state->next - 1];
		state->next = state->argc;
		break;
	case 'd':
		request->options.interval =
			MAX(parse_duration("-d", arg, NSEC_PER_SEC), LEAST_INTERVAL);
		break;
	case 'E':
		request->options.entries = command__number("-E", arg, 1, INT32_MAX);
		break;
	case 'z':
	case OPT_NO_DECAY:
		request->options.decay = key == 'z' ? DECAY_AT_ONCE : DECAY_NEVER;
		break;
	case 'g':
		request->wants_chains = true;
		break;
	case 'K':
	case 'U':
		*(key == 'K' ? &request->sampling.user_only : &request->sampling.kernel_only) =
			true;
		break;
	case 'm':
		request->sampling.ring_size = parse_ring_size(arg);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

/* Returns the options of @argp whose long names are among the @names, or those that are not. */
static struct argp_option *pick(const struct argp *argp, const char *names, bool among)
{
	g_auto(GStrv) words = g_strsplit(names, " ", -1);
	GArray *picked = g_array_new(TRUE, FALSE, sizeof(struct argp_option));

	for (const struct argp_option *option = argp->options; option->key || option->doc; option++)
		if (option->key ? option->name && g_strv_contains((const char **)words,
								  option->name) == among :
				  !among)
			g_array_append_val(picked, *option);
	return (struct argp_option *)(void *)g_array_free(picked, FALSE);
}

/* Where two parsers have one letter, the first gets it. */
static void parse(struct top_request *request, int argc, char **argv)
{
	g_autofree struct argp_option *sampling =
		pick(&capture_argp, "delay branch-any branch-filter", false);
	g_autofree struct argp_option *showing =
		pick(&report_argp,
		     "stdio tui stdio-color sort children no-children percent-limit percentage "
		     "show-nr-samples show-total-period show-cpu-utilization hierarchy fields "
		     "column-widths field-separator quiet group no-group prefix-map",
		     true);
	g_autofree struct argp_option *naming = pick(
		&input_argp,
		"symfs kallsyms inline no-inline demangle no-demangle short-names tiers frames max-stack",
		true);
	g_autofree struct argp_option *selecting =
		pick(&selection_argp, "comms dsos symbols focus ignore", true);
	const struct argp_child of_report[] = {
		{ &(struct argp){ naming, input_argp.parser }, 0, "Names:" },
		{ &(struct argp){ selecting, selection_argp.parser }, 0, "Selection:" },
		{},
	};
	const struct argp_child children[] = {
		{ &(struct argp){ sampling, capture_argp.parser }, .group = 1 },
		{ &(struct argp){ showing, report_argp.parser, .children = of_report }, 0,
		  "The view:", 2 },
		{},
	};
	const struct argp argp = { option_table, parse_option,
				   "[-p PIDS | -t TIDS | -G NAME | -a]\n[--] COMMAND [ARGUMENT...]",
				   "Show where the cost of running programs lies, as they run.",
				   children };

	command__parse(&argp, argc, argv, request);
}

void top_request__parse(struct top_request *request, int argc, char **argv)
{
	struct capture_options *sampling = &request->sampling;
	struct report_view *view = &request->report.view;

	*request = (struct top_request){ .sampling.clock = CLOCK_MONOTONIC,
					 .capture.options = sampling,
					 .options.interval = DEFAULT_INTERVAL };
	report__init(&request->report);
	view->branch_view = BRANCHES_IGNORED;
	parse(request, argc, argv);
	capture_request__finish(&request->capture);
	report__check(&request->report);
	if (sort_order__has(&view->order, SORT_COMMAND_LINE) ||
	    sort_order__has(&view->order, SORT_TIME))
		command__usage_error("--sort: cmdline and time need a recording");
	if (!sampling->command && capture_options__launch(sampling))
		sampling->all_cpus = true;
	if (sort_order__has(&view->order, SORT_CPU))
		sampling->sample_type |= PERF_SAMPLE_CPU;
	/* Nothing is stored, so there is no later time to unwind stack copies. */
	if (sampling->call_graph == CALL_GRAPH_DWARF)
		sampling->call_graph = CALL_GRAPH_SFRAME;
	sampling->no_command_lines = true;
	if (sampling->off_cpu && !view->event)
		view->event = METRIC_WALL;
}

/* What the UI saves as text has call chains too. */
void top_request__choose_defaults(struct top_request *request, bool in_tui)
{
	struct report_view *view = &request->report.view;

	if (view->children == UNCHOSEN)
		view->children = request->wants_chains ? CHOSEN_YES : CHOSEN_NO;
	view->chain_mode_given = !request->wants_chains && !in_tui;
	if (!view->order.nr)
		sort_order__add(&view->order, "dso,sym", NULL);
}

void top_request__release(struct top_request *request)
{
	report__release(&request->report);
	release_capture_options(&request->sampling);
}

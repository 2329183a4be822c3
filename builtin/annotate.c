// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <unistd.h>

#include "builtin/input.h"
#include "util/ui/pager.h"
#include "util/analyze/annotate/annotate-choice.h"
#include "util/import/import.h"
#include "util/ui/annotation.h"

#define DEFAULT_PERCENT_LIMIT 5

enum {
	OPT_PREFIX_MAP = 0x100,
	OPT_PERCENT_LIMIT,
	OPT_NO_SOURCE,
	OPT_SOURCE,
	OPT_NO_ASM,
	OPT_SHOW_TOTAL_PERIOD,
	OPT_JSON,
	OPT_STDIO,
	OPT_STDIO2,
};

struct annotate_request {
	struct input *input;
	struct annotate_choice choice;
	const char *event;
	GPtrArray *prefix_maps;
	bool intel_syntax, counts_samples;

	struct annotation_view view;
};

static const struct argp_option annotate_options[] = {
	{ "symbol", 's', "SYMBOL", 0, "The function to annotate (default: the hottest ones)" },
	{ "event", 'e', "NAME", 0, "The event whose cost is shown" },
	{ "prefix-map", OPT_PREFIX_MAP, "OLD=NEW", 0,
	  "Look under NEW for sources built under OLD" },
	{ "percent-limit", OPT_PERCENT_LIMIT, "PERCENT", 0,
	  "Without SYMBOL, the least self cost to annotate (default: 5)" },
	{ "no-source", OPT_NO_SOURCE, NULL, 0, "Show only instructions" },
	{ "source", OPT_SOURCE, NULL, 0, "Show source lines too (the default)" },
	{ "print-line", 'l', NULL, 0, "Rank the hot lines, and give hot instructions their line" },
	{ "disassembler-style", 'M', "STYLE", 0, "The syntax of x86: att (the default) or intel" },
	{ "no-asm", OPT_NO_ASM, NULL, 0, "Show only source lines" },
	{ "show-total-period", OPT_SHOW_TOTAL_PERIOD, NULL, 0, "Show costs, not percentages" },
	{ "show-nr-samples", 'n', NULL, 0, "Show numbers of samples, not percentages" },
	{ "json", OPT_JSON, NULL, 0, "Print JSON" },
	{ "stdio", OPT_STDIO, NULL, 0, "Print text (the default)" },
	{ "stdio2", OPT_STDIO2, NULL, 0, "The same as --stdio" },
	{},
};

static error_t parse_annotate_option(int key, char *arg, struct argp_state *state)
{
	struct annotate_request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = request->input;
		break;
	case ARGP_KEY_ARG:
	case 's':
		if (request->choice.symbol)
			command__usage_error("give one function, or several with --symbols");
		request->choice.symbol = arg;
		break;
	case 'e':
		request->event = arg;
		break;
	case OPT_PREFIX_MAP:
		g_ptr_array_add(request->prefix_maps, command__prefix_map(arg));
		break;
	case OPT_PERCENT_LIMIT:
		request->choice.percent_limit = command__percent("--percent-limit", arg);
		break;
	case OPT_NO_SOURCE:
	case OPT_SOURCE:
		request->view.no_source = key == OPT_NO_SOURCE;
		break;
	case 'l':
		request->view.hot_lines = true;
		break;
	case 'M':
		request->intel_syntax = !strcmp(arg, "intel");
		if (!request->intel_syntax && strcmp(arg, "att") != 0)
			command__usage_error("-M takes att or intel, not '%s'", arg);
		break;
	case OPT_NO_ASM:
		request->view.no_instructions = true;
		break;
	case OPT_SHOW_TOTAL_PERIOD:
	case 'n':
		request->counts_samples = key == 'n';
		request->view.absolute = true;
		break;
	case OPT_JSON:
	case OPT_STDIO:
	case OPT_STDIO2:
		request->view.json = key == OPT_JSON;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp annotate_argp = {
	annotate_options,
	parse_annotate_option,
	"[SYMBOL]",
	"Show a function's cost by source line and by instruction.",
	(const struct argp_child[]){
		{ &input_argp, 0, "Input:" }, { &selection_argp, 0, "Selection:" }, {} },
};

static bool show_functions(const struct annotate_request *request, struct profile *profile,
			   u32 metric, const id_list *functions, GError **err)
{
	const struct annotation_view *view = &request->view;
	struct annotate_options options = { &request->input->read,
					    (const char *const *)request->prefix_maps->pdata,
					    request->intel_syntax };
	AUTO(annotator) *annotator = annotator__new(profile, &options);
	AUTO(pager) *pager = pager__start();

	return annotations__print(annotator, functions, metric, view, stdout, err);
}

/* Returns the metric to show. With -n, that is a new one in which each sample costs 1. */
static u32 choose_metric(const struct annotate_request *request, struct profile *profile,
			 GError **err)
{
	u32 chosen = profile__find_metric(profile, request->event, err), counted;

	if (chosen == NO_ID || !request->counts_samples)
		return chosen;
	if (!profile->metrics.at[chosen].sampled) {
		fail(err, "-n needs samples, and %s is not sampled",
		     profile->metrics.at[chosen].name);
		return NO_ID;
	}
	counted = profile__add_metric(profile, &(struct metric){ profile->metrics.at[chosen].name,
								 .unit = "count", .sampled = true,
								 .restated = true });
	for (u32 row = 0; counted != NO_ID && row < profile->rows.nr; row++) {
		u64 samples = metric__cost(&profile->metrics.at[chosen], row).samples;

		profile__add_cost(profile, counted, row, (struct cost){ samples, samples });
	}
	return profile__check(profile, err) ? counted : NO_ID;
}

static bool run_request(struct annotate_request *request, GError **err)
{
	const struct import_options wanted = { .read = &request->input->read, .lines = true };
	AUTO(profile) *profile = import__load(input__paths(request->input), &wanted, err);
	u32 metric = profile ? choose_metric(request, profile, err) : NO_ID;
	id_list functions = {};
	bool shown = metric != NO_ID &&
		     annotate_choice__list(&request->choice, profile, metric, &functions, err);

	if (shown) {
		request->view.profile = profile;
		request->view.metric = &profile->metrics.at[metric];
		request->view.colour = isatty(STDOUT_FILENO) && !getenv("NO_COLOR");
		shown = show_functions(request, profile, metric, &functions, err);
	}
	vec__release(&functions);
	return shown;
}

static int annotate(int argc, char **argv)
{
	AUTO(input) *input = input__new();
	g_autoptr(GPtrArray) prefix_maps = g_ptr_array_new();
	struct annotate_request request = { input, .prefix_maps = prefix_maps,
					    .choice = { &input->read.selection,
							.percent_limit = DEFAULT_PERCENT_LIMIT } };
	g_autoptr(GError) err = NULL;

	command__parse(&annotate_argp, argc, argv, &request);
	if (request.view.no_source && request.view.no_instructions)
		command__usage_error("--no-source and --no-asm leave nothing to show");
	g_ptr_array_add(prefix_maps, NULL);
	if (!request.view.json)
		input__prefer_mixed_frames(input);
	return run_request(&request, &err) ? EXIT_SUCCESS : command__fail(err);
}
DEFINE_COMMAND(annotate, "annotate", "Show a function's cost by source line and by instruction");

// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <unistd.h>

#include "builtin/input.h"
#include "util/ui/pager.h"
#include "util/analyze/graph/call-graph.h"
#include "util/import/import.h"
#include "util/ui/annotation.h"

#define DEFAULT_PERCENT_LIMIT 5

enum {
	OPT_PREFIX_MAP = 0x100,
	OPT_PERCENT_LIMIT,
	OPT_NO_SOURCE,
	OPT_NO_ASM,
	OPT_SHOW_TOTAL_PERIOD,
	OPT_JSON,
	OPT_STDIO,
};

struct annotate_request {
	struct input *input;
	const char *symbol;
	const char *event;
	GPtrArray *prefix_maps;
	double percent_limit;
	bool json;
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
	{ "no-asm", OPT_NO_ASM, NULL, 0, "Show only source lines" },
	{ "show-total-period", OPT_SHOW_TOTAL_PERIOD, NULL, 0, "Show costs, not percentages" },
	{ "json", OPT_JSON, NULL, 0, "Print JSON" },
	{ "stdio", OPT_STDIO, NULL, 0, "Print text (the default)" },
	{},
};

static double parse_percent(const char *text)
{
	char *end;
	double percent = g_ascii_strtod(text, &end);

	if (end == text || *end || !(percent >= 0 && percent <= 100))
		command__usage_error("--percent-limit: '%s' is not a number from 0 to 100", text);
	return percent;
}

static error_t parse_annotate_option(int key, char *arg, struct argp_state *state)
{
	struct annotate_request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = request->input;
		break;
	case ARGP_KEY_ARG:
	case 's':
		if (request->symbol)
			command__usage_error("give one function, or several with --symbols");
		request->symbol = arg;
		break;
	case 'e':
		request->event = arg;
		break;
	case OPT_PREFIX_MAP:
		if (!strchr(arg, '='))
			command__usage_error("--prefix-map: '%s' is not OLD=NEW", arg);
		g_ptr_array_add(request->prefix_maps, arg);
		break;
	case OPT_PERCENT_LIMIT:
		request->percent_limit = parse_percent(arg);
		break;
	case OPT_NO_SOURCE:
		request->view.no_source = true;
		break;
	case OPT_NO_ASM:
		request->view.no_instructions = true;
		break;
	case OPT_SHOW_TOTAL_PERIOD:
		request->view.absolute = true;
		break;
	case OPT_JSON:
	case OPT_STDIO:
		request->json = key == OPT_JSON;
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

static int compare_self(const void *a, const void *b, void *graph)
{
	const struct graph_node *nodes = ((const struct call_graph *)graph)->nodes;

	return COMPARE(nodes[*(const u32 *)b].self.value, nodes[*(const u32 *)a].self.value);
}

/* Those that reach the limit, and the hottest even if it does not. */
static bool list_hottest(const struct annotate_request *request, struct call_graph *graph,
			 const struct filter *filter, id_list *functions, GError **err)
{
	bool named = selection__uses(&request->input->read.selection, SELECT_SYMBOLS);

	g_qsort_with_data(graph->order.at, graph->order.nr, sizeof(u32), compare_self, graph);
	vec__for_each(function, &graph->order) {
		u64 self = graph->nodes[*function].self.value;
		bool hot = self && (!functions->nr ||
				    percent_of(self, graph->total.value) >= request->percent_limit);

		if ((named || hot) && filter__has_function(filter, *function) &&
		    !vec__push(functions, *function))
			return fail_memory(err);
	}
	return functions->nr || fail(err, "no function has a cost to annotate");
}

/* A function that the compiler split or cloned has several parts of one name: show them all. */
static bool list_named(const struct annotate_request *request, struct call_graph *graph,
		       const struct filter *filter, id_list *functions, GError **err)
{
	u32 kept = 0;

	if (!functions__match(graph->profile, request->symbol, functions))
		return fail_memory(err);
	vec__for_each(function, functions)
		if (graph->nodes[*function].inclusive.value &&
		    filter__has_function(filter, *function))
			functions->at[kept++] = *function;
	functions->nr = kept;
	g_qsort_with_data(functions->at, kept, sizeof(u32), compare_self, graph);
	return kept ||
	       fail(err, "no function named '%s' has a cost in this profile", request->symbol);
}

static bool choose_functions(const struct annotate_request *request, struct profile *profile,
			     u32 metric, id_list *functions, GError **err)
{
	const struct selection *selection = &request->input->read.selection;
	AUTO(slice) *slice = slice__new(profile, metric, selection, SLICE_ANY_LEAF, err);
	AUTO(call_graph) *graph = slice ? call_graph__new(slice, KEY_FUNCTION, err) : NULL;
	AUTO(filter) *filter = graph ? filter__new(profile, selection, err) : NULL;

	return filter && (request->symbol ? list_named : list_hottest)(request, graph, filter,
								       functions, err);
}

static bool write_json(const struct metric *metric, json_t *functions, GError **err)
{
	return json__write(json_pack("{s:o,s:o,s:o,s:o}", "event", json__text(metric->name), "unit",
				     json__text(metric->unit), "total",
				     json__count(metric->total_value), "functions", functions),
			   stdout, JSON_INDENT(1), err);
}

static bool show_functions(const struct annotate_request *request, u32 metric,
			   const id_list *functions, GError **err)
{
	const struct annotation_view *view = &request->view;
	struct annotate_options options = { &request->input->read,
					    (const char *const *)request->prefix_maps->pdata };
	AUTO(annotator) *annotator = annotator__new(view->profile, &options);
	AUTO(pager) *pager = pager__start();
	json_auto_t *list = json_array();

	for (u32 i = 0; i < functions->nr; i++) {
		AUTO(annotation) *annotation =
			annotator__annotate(annotator, functions->at[i], metric, err);

		if (!annotation)
			return false;
		if (request->json) {
			json__append(&list, annotation__as_json(annotation, view));
		} else {
			fputs(i ? "\n" : "", stdout);
			annotation__print(annotation, view, stdout);
		}
	}
	return !request->json || write_json(view->metric, json_incref(list), err);
}

static bool run_request(struct annotate_request *request, GError **err)
{
	const struct import_options wanted = { .read = &request->input->read, .lines = true };
	AUTO(profile) *profile = import__load(input__paths(request->input), &wanted, err);
	u32 metric = profile ? profile__find_metric(profile, request->event, err) : NO_ID;
	id_list functions = {};
	bool shown = metric != NO_ID && choose_functions(request, profile, metric, &functions, err);

	if (shown) {
		request->view.profile = profile;
		request->view.metric = &profile->metrics.at[metric];
		request->view.colour = isatty(STDOUT_FILENO) && !getenv("NO_COLOR");
		shown = show_functions(request, metric, &functions, err);
	}
	vec__release(&functions);
	return shown;
}

static int annotate(int argc, char **argv)
{
	AUTO(input) *input = input__new();
	g_autoptr(GPtrArray) prefix_maps = g_ptr_array_new();
	struct annotate_request request = { input, .prefix_maps = prefix_maps,
					    .percent_limit = DEFAULT_PERCENT_LIMIT };
	g_autoptr(GError) err = NULL;

	command__parse(&annotate_argp, argc, argv, &request);
	if (request.view.no_source && request.view.no_instructions)
		command__usage_error("--no-source and --no-asm leave nothing to show");
	g_ptr_array_add(prefix_maps, NULL);
	return run_request(&request, &err) ? EXIT_SUCCESS : command__fail(err);
}
DEFINE_COMMAND(annotate, "annotate", "Show a function's cost by source line and by instruction");

// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "builtin/input.h"
#include "util/base/output.h"
#include "util/export/html.h"
#include "util/import/import.h"
#include "util/ui/diff-output.h"

enum {
	OPT_SHARES = 0x100,
	OPT_CHILDREN,
	OPT_PERCENT_LIMIT,
	OPT_JSON,
	OPT_HTML,
};

struct diff_request {
	struct input *input;
	const char *path;
	/* This is OPT_JSON or OPT_HTML. With 0, the output's name decides the format. */
	int format;
	struct diff_options options;
	struct diff_output output;
};

static const struct argp_option diff_options[] = {
	{ "event", 'e', "NAME", 0, "Compare this event (default: the first)" },
	{ "shares", OPT_SHARES, NULL, 0, "Compare shares of each total, and not costs" },
	{ "children", OPT_CHILDREN, NULL, 0, "Compare inclusive costs, and not self costs" },
	{ "percent-limit", OPT_PERCENT_LIMIT, "N", 0, "Hide functions under N% on both sides" },
	{ "json", OPT_JSON, NULL, 0, "Write JSON" },
	{ "html", OPT_HTML, NULL, 0, "Write a differential flame graph" },
	{ "output", 'o', "FILE", 0, "Write FILE; .html and .json imply their formats" },
	{},
};

static error_t parse_diff_option(int key, char *arg, struct argp_state *state)
{
	struct diff_request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = request->input;
		break;
	case ARGP_KEY_ARG:
		input__add_path(request->input, arg);
		break;
	case 'e':
		request->options.event = arg;
		break;
	case OPT_SHARES:
		request->options.shares = true;
		break;
	case OPT_CHILDREN:
		request->options.by_inclusive = request->output.inclusive = true;
		break;
	case OPT_PERCENT_LIMIT:
		request->output.least_percent = command__percent("--percent-limit", arg);
		break;
	case OPT_JSON:
	case OPT_HTML:
		if (request->format && request->format != key)
			command__usage_error("give --json or --html, not both");
		request->format = key;
		break;
	case 'o':
		request->path = arg;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp diff_argp = {
	diff_options,
	parse_diff_option,
	"[BEFORE [AFTER]]",
	"Show what changed between two profiles: by default, perf.data.old and perf.data.",
	(const struct argp_child[]){
		{ &input_argp, 0, "Input:" }, { &selection_argp, 0, "Selection:" }, {} },
};

static void apply_defaults(struct diff_request *request)
{
	struct input *input = request->input;

	if (input->paths->len > NR_DIFF_SIDES)
		command__usage_error("diff compares two profiles, not %u", input->paths->len);
	if (input->paths->len == 0)
		input__add_path(input, "perf.data.old");
	if (input->paths->len == 1)
		input__add_path(input, "perf.data");
	memcpy(request->output.names, input__paths(input), sizeof(request->output.names));
	request->options.selection = &input->read.selection;
	if (!request->format && g_str_has_suffix(request->path, ".json"))
		request->format = OPT_JSON;
	if (!request->format && exporter__by_path(request->path, NULL) == &html_exporter)
		request->format = OPT_HTML;
}

static struct profile *load(const struct diff_request *request, enum diff_side side, GError **err)
{
	return import__load((const char *[]){ request->output.names[side], NULL },
			    &(struct import_options){ &request->input->read }, err);
}

static struct diff *compare(const struct diff_request *request, GError **err)
{
	AUTO(profile) *before = load(request, DIFF_BEFORE, err);
	AUTO(profile) *after = before ? load(request, DIFF_AFTER, err) : NULL;

	return after ? diff__new(before, after, &request->options, err) : NULL;
}

static bool print(const struct diff_request *request, const struct diff *diff, GError **err)
{
	const struct diff_output *output = &request->output;

	if (request->format == OPT_HTML)
		return html__write_diff(diff, output->names, output->out, err);
	(request->format == OPT_JSON ? diff__print_json : diff__print_table)(diff, output);
	return true;
}

static bool write_diff(struct diff_request *request, GError **err)
{
	AUTO(output) *output = output__open(request->path, 0666, input__paths(request->input), err);
	AUTO(diff) *diff = output ? compare(request, err) : NULL;

	if (!diff)
		return false;
	request->output.out = output->file;
	return print(request, diff, err) && output__commit(output, err);
}

static int diff(int argc, char **argv)
{
	AUTO(input) *input = input__new();
	struct diff_request request = { input, .path = "-" };
	g_autoptr(GError) err = NULL;

	command__parse(&diff_argp, argc, argv, &request);
	apply_defaults(&request);
	return write_diff(&request, &err) ? EXIT_SUCCESS : command__fail(err);
}
DEFINE_COMMAND(diff, "diff", "Show what changed between two profiles");

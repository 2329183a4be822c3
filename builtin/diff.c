// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "builtin/input.h"
#include "util/base/output.h"
#include "util/export/html.h"
#include "util/import/import.h"
#include "util/ui/diff-output.h"

#define EXIT_GATE_FAILED 3

enum {
	OPT_SHARES = 0x100,
	OPT_CHILDREN,
	OPT_PERCENT_LIMIT,
	OPT_JSON,
	OPT_HTML,
	OPT_MARKDOWN,
	OPT_BEFORE,
	OPT_AFTER,
	OPT_FAIL_IF,
};

struct diff_request {
	struct input *input;
	const char *path;
	/* This is the key of the format's option. With 0, the output's name decides the format. */
	int format;
	/* The files of each side, and the list that --before or --after last opened. */
	GPtrArray *runs[NR_DIFF_SIDES], *open_list;
	struct gate gate;
	struct diff_options options;
	struct diff_output output;
};

static const struct argp_option diff_options[] = {
	{ "before", OPT_BEFORE, "FILE...", 0, "Runs of the earlier program" },
	{ "after", OPT_AFTER, "FILE...", 0, "Runs of the later program" },
	{ "fail-if", OPT_FAIL_IF, "COST>N%", 0,
	  "Exit with 3 if the total or a function grew so much" },
	{ "event", 'e', "NAME", 0, "Compare this event (default: the first)" },
	{ "shares", OPT_SHARES, NULL, 0, "Compare shares of each total, and not costs" },
	{ "children", OPT_CHILDREN, NULL, 0, "Compare inclusive costs, and not self costs" },
	{ "percent-limit", OPT_PERCENT_LIMIT, "N", 0, "Hide functions under N% on both sides" },
	{ "json", OPT_JSON, NULL, 0, "Write JSON" },
	{ "html", OPT_HTML, NULL, 0, "Write a differential flame graph" },
	{ "markdown", OPT_MARKDOWN, NULL, 0, "Write a table for a pull request" },
	{ "output", 'o', "FILE", 0, "Write FILE; .html, .json and .md imply their formats" },
	{},
};

static error_t parse_diff_option(int key, char *arg, struct argp_state *state)
{
	struct diff_request *request = state->input;
	GError *err = NULL;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = request->input;
		break;
	case ARGP_KEY_ARG:
		input__add_path(request->input, arg);
		if (request->open_list)
			g_ptr_array_add(request->open_list, arg);
		break;
	case OPT_BEFORE:
	case OPT_AFTER:
		request->open_list = request->runs[key == OPT_BEFORE ? DIFF_BEFORE : DIFF_AFTER];
		return parse_diff_option(ARGP_KEY_ARG, arg, state);
	case OPT_FAIL_IF:
		if (!gate__add(&request->gate, arg, &err))
			command__usage_error("--fail-if: %s", err->message);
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
	case OPT_MARKDOWN:
		if (request->format && request->format != key)
			command__usage_error("give one of --json, --html and --markdown");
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
	"[BEFORE [AFTER]]\n--before FILE... --after FILE...",
	"Show what changed between two profiles: by default, perf.data.old and perf.data.",
	(const struct argp_child[]){
		{ &input_argp, 0, "Input:" }, { &selection_argp, 0, "Selection:" }, {} },
};

static void choose_runs(struct diff_request *request)
{
	struct input *input = request->input;
	guint nr_before = request->runs[DIFF_BEFORE]->len,
	      nr_after = request->runs[DIFF_AFTER]->len;

	if (request->open_list) {
		if (!nr_before || !nr_after || nr_before + nr_after != input->paths->len)
			command__usage_error(
				"give both --before and --after, and every file after one of them");
		return;
	}
	if (input->paths->len > NR_DIFF_SIDES)
		command__usage_error(
			"diff compares two profiles, not %u; --before and --after take several runs",
			input->paths->len);
	if (input->paths->len == 0)
		input__add_path(input, "perf.data.old");
	if (input->paths->len == 1)
		input__add_path(input, "perf.data");
	for (enum diff_side side = 0; side < NR_DIFF_SIDES; side++)
		g_ptr_array_add(request->runs[side], input->paths->pdata[side]);
}

static int format_of(const char *path)
{
	if (g_str_has_suffix(path, ".json"))
		return OPT_JSON;
	if (g_str_has_suffix(path, ".md"))
		return OPT_MARKDOWN;
	return exporter__by_path(path, NULL) == &html_exporter ? OPT_HTML : 0;
}

static struct diff *compare(const struct diff_request *request, GError **err)
{
	/* The processes hold the command's exit status. */
	const struct import_options options = { &request->input->read, .processes = true };
	g_autoptr(GPtrArray) profiles =
		g_ptr_array_new_full(request->input->paths->len, (GDestroyNotify)profile__free);
	struct diff_runs sides[NR_DIFF_SIDES];

	for (enum diff_side side = 0; side < NR_DIFF_SIDES; side++) {
		const char *const *names = request->output.runs[side];

		sides[side] =
			(struct diff_runs){ (struct profile **)profiles->pdata + profiles->len,
					    names, request->runs[side]->len };
		for (; *names; names++) {
			struct profile *profile =
				import__load((const char *[]){ *names, NULL }, &options, err);

			if (!profile)
				return NULL;
			g_ptr_array_add(profiles, profile);
		}
	}
	return diff__new_of_runs(sides, &request->options, err);
}

static bool print(const struct diff_request *request, const struct diff *diff, GError **err)
{
	const struct diff_output *output = &request->output;
	const struct html_comparison page = { diff, output->names, &request->input->read,
					      output->inclusive, output->least_percent };

	if (request->format == OPT_HTML)
		return html__write_diff(&page, output->out, err);
	if (request->format == OPT_MARKDOWN)
		diff__print_markdown(diff, output);
	else
		(request->format == OPT_JSON ? diff__print_json : diff__print_table)(diff, output);
	return true;
}

/* A log must say why the job failed, or passed in doubt, wherever the output went. */
static void report_verdicts(const struct gate *gate, const struct diff *diff)
{
	bool in_doubt = false;

	vec__for_each(condition, &gate->conditions) {
		g_autofree char *line = condition__describe(condition, diff);

		if (condition->verdict != VERDICT_WITHIN_LIMIT)
			fprintf(stderr, "perf-sf: %s\n", line);
		in_doubt |= condition->verdict == VERDICT_WITHIN_NOISE;
	}
	if (in_doubt)
		fprintf(stderr,
			"perf-sf: growth that is over its limit but within noise does not fail the gate: record more or longer runs%s\n",
			diff->spread.paired ? "" : ", at least five a side and in turn");
}

static char *name_side(const GPtrArray *runs)
{
	if (runs->len == 1)
		return g_strdup(runs->pdata[0]);
	return g_strdup_printf("%s and %u more", (char *)runs->pdata[0], runs->len - 1);
}

static bool write_diff(struct diff_request *request, GError **err)
{
	g_autofree char *before = name_side(request->runs[DIFF_BEFORE]);
	g_autofree char *after = name_side(request->runs[DIFF_AFTER]);
	AUTO(output) *output = output__open(request->path, 0666, input__paths(request->input), err);
	AUTO(diff) *diff = NULL;

	for (enum diff_side side = 0; side < NR_DIFF_SIDES; side++) {
		request->output.names[side] = side == DIFF_BEFORE ? before : after;
		request->output.runs[side] = (const char *const *)request->runs[side]->pdata;
	}
	diff = output ? compare(request, err) : NULL;
	if (!diff || !gate__check(&request->gate, diff, err))
		return false;
	request->output.out = output->file;
	if (!print(request, diff, err) || !output__commit(output, err))
		return false;
	report_verdicts(&request->gate, diff);
	return true;
}

static int diff(int argc, char **argv)
{
	AUTO(input) *input = input__new();
	g_autoptr(GPtrArray) before = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	g_autoptr(GPtrArray) after = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	struct diff_request request = { input, .path = "-", .runs = { before, after } };
	g_autoptr(GError) err = NULL;
	bool written;

	command__parse(&diff_argp, argc, argv, &request);
	choose_runs(&request);
	request.format = request.format ?: format_of(request.path);
	request.options.selection = &input->read.selection;
	request.output.gate = &request.gate;
	written = write_diff(&request, &err);
	gate__release(&request.gate);
	if (!written)
		return command__fail(err);
	return request.gate.failed ? EXIT_GATE_FAILED : EXIT_SUCCESS;
}
DEFINE_COMMAND(diff, "diff", "Show what changed between two profiles");

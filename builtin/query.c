// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/input.h"
#include "util/import/import.h"
#include "util/ui/query-output.h"

#define MAX_WORDS 3
#define USAGE                                                                                      \
	"list objects|files|functions\ncost [object|file|function] NAME\ncalls FUNCTION\n"         \
	"lines FILE\njumps FILE"

enum {
	OPT_JSON = 0x100,
	OPT_CSV
};

struct query_request {
	struct input *input;
	struct query query;
	enum answer_format format;
	const char *words[MAX_WORDS];
	int nr_words;
};

static const struct argp_option options[] = {
	{ "event", 'e', "NAME", 0, "Give the costs of this event" },
	{ "json", OPT_JSON, NULL, 0, "Write an array of JSON objects" },
	{ "csv", OPT_CSV, NULL, 0, "Write CSV with a header" },
	{},
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct query_request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = request->input;
		break;
	case ARGP_KEY_ARG:
		if (request->nr_words == MAX_WORDS)
			command__usage_error(
				"unexpected argument '%s'; --help shows what the command takes",
				arg);
		request->words[request->nr_words++] = arg;
		break;
	case 'e':
		request->query.event = arg;
		break;
	case OPT_JSON:
	case OPT_CSV:
		request->format = key == OPT_JSON ? ANSWER_JSON : ANSWER_CSV;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void parse_question(struct query_request *request)
{
	static const struct query_form {
		const char *first;
		/* This is NULL if the name directly follows the first word. */
		const char *second;
		enum query_verb verb;
		enum query_subject subject;
	} forms[] = {
		{ "list", "objects", QUERY_LIST, QUERY_OBJECT },
		{ "list", "files", QUERY_LIST, QUERY_FILE },
		{ "list", "functions", QUERY_LIST, QUERY_FUNCTION },
		{ "cost", "object", QUERY_COST, QUERY_OBJECT },
		{ "cost", "file", QUERY_COST, QUERY_FILE },
		{ "cost", "function", QUERY_COST, QUERY_FUNCTION },
		{ "cost", NULL, QUERY_COST, QUERY_ANY },
		{ "calls", NULL, QUERY_CALLS, QUERY_FUNCTION },
		{ "lines", NULL, QUERY_LINES, QUERY_FILE },
		{ "jumps", NULL, QUERY_JUMPS, QUERY_FILE },
	};

	for (const struct query_form *form = forms; form < forms + ARRAY_SIZE(forms); form++) {
		if (request->nr_words != 1 + !!form->second + (form->verb != QUERY_LIST) ||
		    strcmp(request->words[0], form->first) ||
		    (form->second && strcmp(request->words[1], form->second)))
			continue;
		request->query.verb = form->verb;
		request->query.subject = form->subject;
		request->query.name = request->words[request->nr_words - 1];
		return;
	}
	command__usage_error("ask one of: list objects|files|functions, cost NAME, calls FUNCTION, "
			     "lines FILE, jumps FILE");
}

static bool run_query(struct query_request *request, GError **err)
{
	struct import_options import = { .read = &request->input->read,
					 .lines = request->query.subject != QUERY_OBJECT,
					 .jumps = request->query.verb == QUERY_JUMPS };
	AUTO(profile) *profile = import__load(input__paths(request->input), &import, err);
	AUTO(query_answer) *answer = profile ? query__answer(&request->query, profile, err) : NULL;

	if (answer)
		query_answer__print(answer, request->format, stdout);
	return answer;
}

static int query_main(int argc, char **argv)
{
	static const struct argp_child children[] = { { &input_argp }, { &selection_argp }, {} };
	static const struct argp argp = {
		options, parse_option, USAGE,
		"Answer one question about a profile, with tabs between fields.", children
	};
	AUTO(input) *input = input__new();
	struct query_request request = {
		.input = input,
		.query = { .selection = &input->read.selection, .diag = input->read.diag },
	};
	g_autoptr(GError) err = NULL;

	command__parse(&argp, argc, argv, &request);
	parse_question(&request);
	return run_query(&request, &err) ? EXIT_SUCCESS : command__fail(err);
}
DEFINE_COMMAND(query_main, "query", "Answer a question about a profile, for scripts");

// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/table/query.h"

#include "builtin/input.h"
#include "util/import/import.h"

#define MAX_WORDS 3
#define USAGE                                                                                      \
	"list objects|files|functions\ncost [object|file|function] NAME\ncalls FUNCTION\n"         \
	"lines FILE\njumps FILE"

enum {
	OPT_JSON = 0x100,
	OPT_CSV
};

struct arguments {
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
	struct arguments *arguments = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = arguments->input;
		break;
	case ARGP_KEY_ARG:
		if (arguments->nr_words == MAX_WORDS)
			command__usage_error("unexpected argument '%s'", arg);
		arguments->words[arguments->nr_words++] = arg;
		break;
	case 'e':
		arguments->query.event = arg;
		break;
	case OPT_JSON:
	case OPT_CSV:
		arguments->format = key == OPT_JSON ? ANSWER_JSON : ANSWER_CSV;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void parse_question(struct arguments *arguments)
{
	static const struct form {
		const char *first;
		/* NULL where the name follows at once. */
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

	for (const struct form *form = forms; form < forms + ARRAY_SIZE(forms); form++) {
		if (arguments->nr_words != 1 + !!form->second + (form->verb != QUERY_LIST) ||
		    strcmp(arguments->words[0], form->first) ||
		    (form->second && strcmp(arguments->words[1], form->second)))
			continue;
		arguments->query.verb = form->verb;
		arguments->query.subject = form->subject;
		arguments->query.name = arguments->words[arguments->nr_words - 1];
		return;
	}
	command__usage_error("ask one of: list objects|files|functions, cost NAME, calls FUNCTION, "
			     "lines FILE, jumps FILE");
}

static bool run_query(struct arguments *arguments, GError **err)
{
	struct import_options import = { .read = &arguments->input->read,
					 .lines = arguments->query.subject != QUERY_OBJECT,
					 .jumps = arguments->query.verb == QUERY_JUMPS };
	AUTO(profile) *profile = import__load(input__paths(arguments->input), &import, err);
	AUTO(answer) *answer = profile ? query__answer(&arguments->query, profile, err) : NULL;

	return answer && answer__print(answer, arguments->format, stdout, err);
}

static int query_main(int argc, char **argv)
{
	static const struct argp_child children[] = { { &input_argp }, { &selection_argp }, {} };
	static const struct argp argp = {
		options, parse_option, USAGE,
		"Answer one question about a profile, with tabs between fields.", children
	};
	AUTO(input) *input = input__new();
	struct arguments arguments = {
		.input = input,
		.query = { .selection = &input->read.selection, .diag = input->read.diag },
	};
	g_autoptr(GError) err = NULL;

	command__parse(&argp, argc, argv, &arguments);
	parse_question(&arguments);
	return run_query(&arguments, &err) ? EXIT_SUCCESS : command__fail(err);
}
DEFINE_COMMAND(query_main, "query", "Answer a question about a profile, for scripts");

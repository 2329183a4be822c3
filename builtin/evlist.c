// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/input.h"
#include "util/sample/reader.h"
#include "util/ui/recording-lists.h"

enum {
	OPT_TRACE_FIELDS = 0x100
};

struct evlist_request {
	struct input *input;
	struct event_details details;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct evlist_request *request = state->input;
	const struct option_switch switches[] = {
		{ 'v', &request->details.attr },
		{ 'F', &request->details.rate },
		{ 'g', &request->details.groups },
		{ OPT_TRACE_FIELDS, &request->details.trace_fields },
		{},
	};
	bool *setting = command__switch_for(switches, key);

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = request->input;
	else if (setting)
		*setting = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static int evlist(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "verbose", 'v', .doc = "Show all of each event's attributes" },
		{ "freq", 'F', .doc = "Show each event's frequency or period" },
		{ "group", 'g', .doc = "Show groups" },
		{ "trace-fields", OPT_TRACE_FIELDS, .doc = "Show the fields of tracepoints" },
		{},
	};
	static const struct argp_child children[] = { { &input_argp, 0, "Input:" }, {} };
	static const struct argp argp = { options, parse_option, NULL,
					  "List the events of a recording.", children };
	AUTO(input) *input = input__new();
	struct evlist_request request = { input };
	AUTO(source) *source = NULL;
	AUTO(sample_reader) *reader = NULL;
	g_autoptr(GError) err = NULL;

	command__parse(&argp, argc, argv, &request);
	if (request.details.groups && (request.details.attr || request.details.rate))
		command__usage_error("--group cannot be combined with -v or -F");
	if (input__paths(input)[1])
		command__usage_error("evlist reads one recording at a time");
	source = source__open(*input__paths(input), &err);
	reader = source ? sample_reader__open(source, &input->read, STREAM_NO_UNWIND, &err) : NULL;
	if (!reader)
		return command__fail(err);
	recording_list__print_events(stdout, sample_reader__stream(reader), &request.details);
	return EXIT_SUCCESS;
}
DEFINE_COMMAND(evlist, "evlist", "List the events of a recording");

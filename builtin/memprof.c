// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/memprof.h"

#include "builtin/input.h"
#include "util/import/luajit.h"

enum {
	OPTION_LEAK_ONLY = 0x100,
	OPTION_HUMAN_READABLE,
	OPTION_TIME
};

struct memprof_request {
	struct input *input;
	struct memprof_print_options print;
};

static const struct argp_option options[] = {
	{ "time", OPTION_TIME, "RANGES", 0, "Only what was allocated in these times" },
	{ "leak-only", OPTION_LEAK_ONLY, NULL, 0, "Show only what is still held at the end" },
	{ "human-readable", OPTION_HUMAN_READABLE, NULL, 0, "Show sizes in KiB, MiB and GiB" },
	{}
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct memprof_request *request = state->input;
	g_autoptr(GError) err = NULL;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = request->input;
		return 0;
	case OPTION_TIME:
		if (!selection__add(&request->input->read.selection, SELECT_TIMES, value, &err))
			command__usage_error("%s", err->message);
		return 0;
	case ARGP_KEY_ARG:
		input__add_path(request->input, value);
		return 0;
	case OPTION_LEAK_ONLY:
		request->print.leak_only = true;
		return 0;
	case OPTION_HUMAN_READABLE:
		request->print.human_readable = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static int memprof_main(int argc, char **argv)
{
	static const struct argp_child children[] = { { &input_argp, 0, "Input:" }, {} };
	static const struct argp argp = { options, parse_option, "[FILE]",
					  "Show who allocates, frees and holds memory.", children };
	AUTO(input) *input = input__new();
	struct memprof_request request = { input };
	g_autoptr(GError) err = NULL;

	command__parse(&argp, argc, argv, &request);
	if (input__paths(input)[1])
		command__usage_error("memprof reads one file; report adds up several");

	AUTO(source) *source = source__open(*input__paths(input), &err);
	AUTO(memprof) *memprof = source ? memprof__load(source, &input->read, &err) : NULL;

	if (!memprof)
		return command__fail(err);
	memprof__print(memprof, &request.print, stdout);
	return EXIT_SUCCESS;
}
DEFINE_COMMAND(memprof_main, "memprof", "Show who allocates and holds memory");

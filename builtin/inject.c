// SPDX-License-Identifier: GPL-2.0-only
#include "util/inject/inject.h"

#include <unistd.h>

#include "builtin/input.h"
#include "builtin/stock-perf.h"

enum {
	OPT_BUILDID_ALL = 0x100,
	OPT_STOCK,
};

struct inject_request {
	struct input *input;
	struct inject_options options;
	const char *path;
	bool jit;
	/* What was asked for that only stock perf has, or NULL. */
	const char *foreign;
};

static const struct argp_option option_table[] = {
	{ "output", 'o', "FILE", 0, "Write FILE; - is standard output (the default)" },
	{ "build-ids", 'b', .doc = "Add the build-ids of the files that samples touch" },
	{ "buildid-all", OPT_BUILDID_ALL, .doc = "Add those of all files" },
	{ "jit", 'j', .doc = "Turn the functions of jitdump files into ELF files" },
	{ "sched-stat", 's', NULL, OPTION_HIDDEN },
	{ "itrace", OPT_STOCK, "OPTIONS", OPTION_HIDDEN | OPTION_ARG_OPTIONAL },
	{},
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct inject_request *request = state->input;

	if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = request->input;
	} else if (key == 'o') {
		request->path = arg;
	} else if (key == 'j') {
		request->jit = true;
	} else if (key == 'b' || key == OPT_BUILDID_ALL) {
		request->options.build_ids = true;
		request->options.all_build_ids |= key == OPT_BUILDID_ALL;
	} else if (key == 's' || key == OPT_STOCK) {
		request->foreign = command__option_word(state, arg);
		state->next = state->argc;
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static bool run(struct inject_request *request, GError **err)
{
	const char *const *paths = input__paths(request->input);
	AUTO(source) *source = source__open(*paths, err);
	AUTO(output) *output = source ? output__open(request->path, 0600, paths, err) : NULL;
	g_autofree char *beside =
		g_path_get_dirname(output && output->temporary ? request->path : ".");
	g_autofree char *folder = g_canonicalize_filename(beside, NULL);

	request->options.jit_folder = request->jit ? folder : NULL;
	return output && inject__run(source, &request->options, output, err) &&
	       output__commit(output, err);
}

static int inject(int argc, char **argv)
{
	static const struct argp_child children[] = { { &input_argp, 0, "Input:" }, {} };
	static const struct argp argp = {
		option_table, parse_option, NULL,
		"Copy a recording, and add what other tools need to name its code.", children
	};
	AUTO(input) *input = input__new();
	struct inject_request request = { input, { &input->read }, "-" };
	g_autoptr(GError) err = NULL;

	command__parse(&argp, argc, argv, &request);
	if (request.foreign)
		stock_perf__run("inject", request.foreign, argv + 1);
	if (!strcmp(request.path, "-") && isatty(STDOUT_FILENO))
		command__usage_error("a recording is not for a terminal: name a file with -o");
	if (input__paths(input)[1])
		command__usage_error("inject takes one recording");
	return run(&request, &err) ? EXIT_SUCCESS : command__fail(err);
}
DEFINE_COMMAND(inject, "inject", "Add build-ids or generated code to a recording");

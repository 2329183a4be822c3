// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <unistd.h>

#include "builtin/input.h"
#include "util/base/output.h"
#include "util/base/text.h"
#include "util/export/archive.h"

struct archive_request {
	struct input *input;
	const char *path;
};

static const struct argp_option archive_options[] = {
	{ "output", 'o', "FILE", 0, "Write FILE (default: the recording's name and .tar)" },
	{},
};

static error_t parse_archive_option(int key, char *arg, struct argp_state *state)
{
	struct archive_request *request = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = request->input;
	else if (key == ARGP_KEY_ARG)
		input__add_path(request->input, arg);
	else if (key == 'o')
		request->path = arg;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp archive_argp = {
	archive_options,
	parse_archive_option,
	"[RECORDING]",
	"Save a recording with the programs and symbols that it needs, to read on another machine.",
	(const struct argp_child[]){ { &input_argp, 0, "Input:" }, {} },
};

static bool write_archive(struct input *input, const char *path, GError **err)
{
	const char *const *paths = input__paths(input);
	AUTO(source) *source = source__open(*paths, err);
	AUTO(output) *output = source ? output__open(path, 0600, paths, err) : NULL;

	return output && export__archive(source, &input->read, output->file, err) &&
	       output__commit(output, err);
}

/* A shell completes the name of a recording in directory form with a slash. */
static char *default_output(const char *recording)
{
	return g_strdup_printf(
		"%.*s.tar", (int)strlen(recording) - g_str_has_suffix(recording, "/"), recording);
}

static int archive(int argc, char **argv)
{
	AUTO(input) *input = input__new();
	struct archive_request request = { input };
	g_autofree char *default_path = NULL;
	g_autoptr(GError) err = NULL;
	const char *const *paths;

	command__parse(&archive_argp, argc, argv, &request);
	paths = input__paths(input);
	if (paths[1])
		command__usage_error("an archive holds one recording: run archive once for each");
	if (!request.path)
		request.path = default_path =
			default_output(strcmp(*paths, "-") ? *paths : "perf.data");
	if (!strcmp(request.path, "-") && isatty(STDOUT_FILENO))
		command__usage_error("an archive is not for a terminal: name a file with -o");
	if (!write_archive(input, request.path, &err))
		return command__fail(err);
	if (default_path) {
		g_autofree char *shown = text__printable(default_path);

		fprintf(stderr, "Wrote %s; perf-sf report -i opens it.\n", shown);
	}
	return EXIT_SUCCESS;
}
DEFINE_COMMAND(archive, "archive", "Save a recording with the files that name its code");

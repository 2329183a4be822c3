// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/input.h"
#include "util/base/output.h"
#include "util/import/import.h"
#include "util/ui/coverage-output.h"

enum {
	OPT_OBJECT = 0x100,
	OPT_INCLUDE,
	OPT_EXCLUDE,
	OPT_LCOV,
	OPT_SUMMARY
};

struct coverage_request {
	struct input *input;
	/* There is a list for each option from OPT_OBJECT to OPT_EXCLUDE. */
	GPtrArray *lists[3];
	const char *output;
	bool lcov;
	bool summary;
};

static const struct argp_option options[] = {
	{ "object", OPT_OBJECT, "ELF", 0, "Cover this program or library; may be repeated" },
	{ "include", OPT_INCLUDE, "PATTERN", 0, "Cover only source files that match" },
	{ "exclude", OPT_EXCLUDE, "PATTERN", 0, "Leave out source files that match" },
	{ "summary", OPT_SUMMARY, NULL, 0, "Show the totals only" },
	{ "lcov", OPT_LCOV, NULL, 0, "Write an lcov tracefile, for genhtml" },
	{ "output", 'o', "FILE", 0, "Write to FILE instead of standard output" },
	{},
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct coverage_request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = request->input;
		break;
	case ARGP_KEY_ARG:
		input__add_path(request->input, arg);
		break;
	case OPT_OBJECT:
	case OPT_INCLUDE:
	case OPT_EXCLUDE:
		g_ptr_array_add(request->lists[key - OPT_OBJECT], arg);
		break;
	case OPT_LCOV:
		request->lcov = true;
		break;
	case OPT_SUMMARY:
		request->summary = true;
		break;
	case 'o':
		request->output = arg;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static bool add_run(struct coverage *coverage, const char *path, GError **err)
{
	struct import_options import = { .read = coverage->options->read,
					 .lines = true,
					 .jumps = true };
	AUTO(profile) *profile = import__load((const char *[]){ path, NULL }, &import, err);

	return profile && coverage__add_run(coverage, profile, path, err);
}

static bool cover(const struct coverage_request *request, const struct coverage_options *choices,
		  GError **err)
{
	const char *const *paths = input__paths(request->input);
	AUTO(output) *output = output__open(request->output, 0666, paths, err);
	AUTO(coverage) *coverage = coverage__new(choices);

	if (!output)
		return false;
	for (; *paths; paths++)
		if (!add_run(coverage, *paths, err))
			return false;
	if (!coverage__finish(coverage, err))
		return false;
	if (!request->lcov)
		coverage__print(coverage, request->summary, output->file);
	else if (!coverage__print_lcov(coverage, output->file, err))
		return false;
	return output__commit(output, err);
}

static const char *const *list_or_null(const GPtrArray *list)
{
	return list->len ? (const char *const *)list->pdata : NULL;
}

static int coverage_main(int argc, char **argv)
{
	static const struct argp_child children[] = { { &input_argp }, {} };
	static const struct argp argp = {
		options, parse_option, "CALLGRIND-FILE...",
		"Show the functions, lines and conditions that runs under valgrind --tool=callgrind "
		"--dump-instr=yes --collect-jumps=yes did not reach.",
		children
	};
	g_autoptr(GPtrArray) objects = g_ptr_array_new_null_terminated(0, NULL, TRUE);
	g_autoptr(GPtrArray) include = g_ptr_array_new_null_terminated(0, NULL, TRUE);
	g_autoptr(GPtrArray) exclude = g_ptr_array_new_null_terminated(0, NULL, TRUE);
	AUTO(input) *input = input__new();
	struct coverage_request request = { input, { objects, include, exclude }, "-" };
	g_autoptr(GError) err = NULL;

	command__parse(&argp, argc, argv, &request);
	if (!input->paths->len)
		command__usage_error(
			"name one or more callgrind files, from valgrind --tool=callgrind --dump-instr=yes");
	/*
	 * Keep names mangled, as gcov does. genhtml --demangle-cpp shows them with their
	 * parameters.
	 */
	input->read.no_demangle |= request.lcov;

	struct coverage_options choices = { &input->read, list_or_null(objects),
					    list_or_null(include), list_or_null(exclude) };

	return cover(&request, &choices, &err) ? EXIT_SUCCESS : command__fail(err);
}
DEFINE_COMMAND(coverage_main, "coverage", "Show what a program's runs under callgrind missed");

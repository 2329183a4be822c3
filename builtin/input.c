// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/input.h"

#include "util/base/huge-pages.h"
#include "util/chain/walk.h"

#define MAX_JOBS 256

enum {
	OPT_SYMFS = 0x1000,
	OPT_KALLSYMS,
	OPT_BUILDID_DIR,
	OPT_INLINE,
	OPT_NO_INLINE,
	OPT_DEMANGLE,
	OPT_NO_DEMANGLE,
	OPT_SHORT_NAMES,
	OPT_TIERS,
	OPT_MAX_STACK,
	OPT_FRAMES,
	OPT_WAKERS,
	OPT_JOBS,
	OPT_PID,
	OPT_TID,
	OPT_TIME,
	OPT_FOCUS,
	OPT_IGNORE,
};

static const struct argp_option input_options[] = {
	{ "input", 'i', "FILE", 0, "Read FILE instead of perf.data; - is standard input" },
	{ "force", 'f', NULL, 0, "Read a recording that belongs to another user" },
	{ "symfs", OPT_SYMFS, "DIR", 0, "Look for the recorded files under DIR" },
	{ "kallsyms", OPT_KALLSYMS, "FILE", 0, "Take kernel symbols from FILE" },
	{ "buildid-dir", OPT_BUILDID_DIR, "DIR", 0, "The build-id cache (default ~/.debug)" },
	{ "inline", OPT_INLINE, NULL, 0, "Show inlined functions (the default)" },
	{ "no-inline", OPT_NO_INLINE, NULL, 0, "Leave inlined functions out, which is quicker" },
	{ "demangle", OPT_DEMANGLE, NULL, 0, "Demangle C++ and Rust names (the default)" },
	{ "no-demangle", OPT_NO_DEMANGLE, NULL, 0, "Show names as the linker sees them" },
	{ "short-names", OPT_SHORT_NAMES, NULL, 0, "Fold template arguments" },
	{ "tiers", OPT_TIERS, NULL, 0, "Show each compilation of a JavaScript function apart" },
	{ "frames", OPT_FRAMES, "KIND", 0, "With Python or Lua: mixed, all, script or native" },
	{ "max-stack", OPT_MAX_STACK, "N", 0, "Keep the innermost N frames of each stack" },
	{ "wakers", OPT_WAKERS, NULL, 0, "Follow the stack of each wait with that of its waker" },
	{ "jobs", OPT_JOBS, "N", 0, "Use N threads (default: one for each CPU)" },
	{},
};

static error_t parse_input_option(int key, char *arg, struct argp_state *state)
{
	struct input *input = state->input;
	GError *err = NULL;

	switch (key) {
	case 'i':
		input__add_path(input, arg);
		break;
	case 'f':
		input->read.force = true;
		break;
	case OPT_SYMFS:
		input->read.symfs = arg;
		break;
	case OPT_KALLSYMS:
		input->read.kallsyms = arg;
		break;
	case OPT_BUILDID_DIR:
		input->read.buildid_dir = arg;
		break;
	case OPT_INLINE:
	case OPT_NO_INLINE:
		input->read.no_inline = key == OPT_NO_INLINE;
		break;
	case OPT_DEMANGLE:
	case OPT_NO_DEMANGLE:
		input->read.no_demangle = key == OPT_NO_DEMANGLE;
		break;
	case OPT_SHORT_NAMES:
		input->read.short_names = true;
		break;
	case OPT_TIERS:
		input->read.tiers = true;
		break;
	case OPT_FRAMES:
		if (!frame_choice__parse(&input->read.frames, arg, &err))
			command__usage_error("--frames: %s", err->message);
		break;
	case OPT_MAX_STACK:
		input->read.max_stack =
			MIN(command__number("--max-stack", arg, 1, INT32_MAX), MAX_STACK_DEPTH);
		break;
	case OPT_WAKERS:
		input->read.wakers = true;
		break;
	case OPT_JOBS:
		input->read.threads = command__number("--jobs", arg, 1, MAX_JOBS);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

const struct argp input_argp = { input_options, parse_input_option };

/* The options are in the order of enum criterion. */
static const struct argp_option selection_options[NR_CRITERIA + 1] = {
	{ "comms", 'c', "LIST", 0, "Only threads with these names" },
	{ "dsos", 'd', "LIST", 0, "Only these objects" },
	{ "symbols", 'S', "LIST", 0, "Only these functions" },
	{ "pid", OPT_PID, "LIST", 0, "Only these processes" },
	{ "tid", OPT_TID, "LIST", 0, "Only these threads" },
	{ "cpu", 'C', "LIST", 0, "Only these CPUs" },
	{ "time", OPT_TIME, "RANGE", 0, "Only START,END in seconds, or a part such as 10%/2" },
	{ "focus", OPT_FOCUS, "REGEX", 0, "Only stacks with a function that matches" },
	{ "ignore", OPT_IGNORE, "REGEX", 0, "No stack with a function that matches" },
};

static error_t parse_selection_option(int key, char *arg, struct argp_state *state)
{
	struct input *input = state->input;

	for (enum criterion criterion = 0; criterion < NR_CRITERIA; criterion++) {
		GError *err = NULL;

		if (selection_options[criterion].key != key)
			continue;
		if (!selection__add(&input->read.selection, criterion, arg, &err))
			command__usage_error("--%s: %s", selection_options[criterion].name,
					     err->message);
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

const struct argp selection_argp = { selection_options, parse_selection_option };

struct input *input__new(void)
{
	struct input *input = g_new0(struct input, 1);

	huge_pages__use_for_heap();
	input->paths = g_ptr_array_new_null_terminated(1, g_free, TRUE);
	input->read.diag = diag__new(true);
	return input;
}

void input__free(struct input *input)
{
	selection__release(&input->read.selection);
	diag__free(input->read.diag);
	g_ptr_array_unref(input->paths);
	g_free(input);
}

void input__prefer_mixed_frames(struct input *input)
{
	input->read.frames = input->read.frames ?: FRAMES_MIXED;
}

void input__add_further_path(struct input *input, const char *word)
{
	if (!input->paths->len || !g_file_test(word, G_FILE_TEST_EXISTS))
		command__usage_error(
			"unexpected argument '%s': name an input with -i, and functions with -S",
			word);
	input__add_path(input, word);
}

void input__add_path(struct input *input, const char *path)
{
	g_ptr_array_add(input->paths, g_strdup(path));
}

const char *const *input__paths(struct input *input)
{
	if (!input->paths->len)
		input__add_path(input, source__stdin_has_data() ? "-" : "perf.data");
	return (const char *const *)input->paths->pdata;
}

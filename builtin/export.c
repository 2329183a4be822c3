// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/export.h"

#include <stdlib.h>
#include <unistd.h>

#include "util/import/import.h"
#include "util/export/perf-data.h"

enum {
	OPT_TO = 0x100,
	OPT_WEIGHT,
	OPT_WITH_SOURCE,
	OPT_PREFIX_MAP,
	OPT_NO_COMPRESS,
	OPT_SEPARATE_THREADS,
	OPT_SEPARATE_CALLERS,
};

struct export_request {
	struct input *input;
	const char *format;
	const char *path;
	struct export_options options;
	GPtrArray *prefix_maps;
};

static const struct argp_option export_options[] = {
	{ "to", OPT_TO, "FORMAT", 0,
	  "callgrind, firefox, folded, html, pprof, speedscope or perf (default: by the name)" },
	{ "output", 'o', "FILE", 0, "Write FILE; - is standard output (the default)" },
	{ "event", 'e', "NAME", 0, "Export only this event" },
	{ "weight", OPT_WEIGHT, "samples|period", 0,
	  "What to count (default: by the format and the event)" },
	{ "with-source", OPT_WITH_SOURCE, NULL, 0,
	  "html: embed the source lines that have a cost" },
	{ "prefix-map", OPT_PREFIX_MAP, "OLD=NEW", 0,
	  "Look under NEW for sources built under OLD" },
	{ "no-compress", OPT_NO_COMPRESS, NULL, 0, "callgrind: full names and absolute positions" },
	{ "separate-threads", OPT_SEPARATE_THREADS, NULL, 0, "callgrind: keep threads apart" },
	{ "separate-callers", OPT_SEPARATE_CALLERS, "N", 0,
	  "callgrind: keep a function apart by its N nearest callers" },
	{},
};

static error_t parse_export_option(int key, char *arg, struct argp_state *state)
{
	struct export_request *request = state->input;
	GError *err = NULL;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = request->input;
		break;
	case ARGP_KEY_ARG:
		input__add_further_path(request->input, arg);
		break;
	case OPT_TO:
		request->format = arg;
		break;
	case 'o':
		request->path = arg;
		break;
	case 'e':
		request->options.event = arg;
		break;
	case OPT_WEIGHT:
		if (!export__parse_weight(arg, &request->options.weight, &err))
			command__usage_error("--weight: %s", err->message);
		break;
	case OPT_WITH_SOURCE:
		request->options.with_source = true;
		break;
	case OPT_PREFIX_MAP:
		g_ptr_array_add(request->prefix_maps, command__prefix_map(arg));
		break;
	case OPT_NO_COMPRESS:
		request->options.no_compress = true;
		break;
	case OPT_SEPARATE_THREADS:
		request->options.separate_threads = true;
		break;
	case OPT_SEPARATE_CALLERS:
		request->options.separate_callers =
			command__number("--separate-callers", arg, 0, MAX_STACK_DEPTH);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp export_argp = {
	export_options,
	parse_export_option,
	.doc = "Write a profile in another tool's format.",
	.children = (const struct argp_child[]){ { &input_argp, 0, "Input:" },
						 { &selection_argp, 0, "Selection:" },
						 {} },
};

static const struct exporter *choose_exporter(const struct export_request *request)
{
	const struct exporter *exporter;
	GError *err = NULL;

	if (!request->format && !strcmp(request->path, "-"))
		command__usage_error("give a format with --to, or a file such as -o profile.html");
	exporter = request->format ? exporter__by_name(request->format, &err) :
				     exporter__by_path(request->path, &err);
	if (!exporter && request->format)
		command__usage_error("--to: %s, perf", err->message);
	if (!exporter)
		command__usage_error("-o: %s, perf, and give it with --to", err->message);
	return exporter;
}

static struct output *open_output(const struct export_request *request, bool binary, mode_t mode,
				  GError **err)
{
	if (binary && !strcmp(request->path, "-") && isatty(STDOUT_FILENO))
		command__usage_error("this format is not for a terminal: name a file with -o");
	return output__open(request->path, mode, input__paths(request->input), err);
}

/*
 * The page gets all frames, and chooses among them itself. It cannot if the choice decides which
 * samples or frames there are.
 */
static enum frame_choice leave_frames_to_page(struct input *input)
{
	struct read_options *read = &input->read;
	enum frame_choice first;

	input__prefer_mixed_frames(input);
	first = read->frames;
	if (!read->max_stack && !selection__needs_functions(&read->selection) &&
	    !selection__uses(&read->selection, SELECT_DSOS))
		read->frames = FRAMES_ALL;
	return first;
}

bool input__export(struct input *input, const struct exporter *exporter,
		   struct export_options options, struct output *output, GError **err)
{
	const struct import_options wanted = {
		.read = &input->read,
		.lines = exporter->wants.lines,
		.timeline = exporter->wants.timeline,
		.jumps = exporter->wants.jumps,
		.by_waker = exporter->wants.wakers,
		.processes = exporter->wants.threads,
		.trace_text = exporter->wants.threads,
	};
	AUTO(profile) *profile = NULL;

	if (exporter == &html_exporter)
		options.frames = leave_frames_to_page(input);
	options.read = &input->read;
	options.diag = input->read.diag;
	options.selection = &input->read.selection;
	options.title = *input__paths(input);
	profile = import__load(input__paths(input), &wanted, err);
	return profile && export__write(exporter, profile, &options, output->file, err) &&
	       output__commit(output, err);
}

static bool export_profile(struct export_request *request, GError **err)
{
	const struct exporter *exporter = choose_exporter(request);
	AUTO(output) *output = open_output(request, exporter->binary, 0666, err);

	request->options.prefix_maps = (const char *const *)request->prefix_maps->pdata;
	return output && input__export(request->input, exporter, request->options, output, err);
}

static bool wants_recording(const struct export_request *request)
{
	return request->format ? !strcmp(request->format, "perf") :
				 g_str_has_suffix(request->path, ".data");
}

static bool export_recording(const struct export_request *request, GError **err)
{
	const struct export_options *options = &request->options;
	const char *const *paths = input__paths(request->input);
	AUTO(output) *output = NULL;
	AUTO(source) *source = NULL;

	if (paths[1])
		command__usage_error("--to perf takes one recording");
	if (options->event || options->weight || options->with_source || options->no_compress ||
	    options->separate_threads || options->separate_callers)
		command__usage_error(
			"--to perf takes none of --event, --weight, --with-source, --no-compress and --separate-*");
	output = open_output(request, true, 0600, err);
	source = output ? source__open(*paths, err) : NULL;
	return source && export__perf_data(source, &request->input->read, output, err) &&
	       output__commit(output, err);
}

static int export(int argc, char **argv)
{
	AUTO(input) *input = input__new();
	g_autoptr(GPtrArray) prefix_maps = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	struct export_request request = { input, .path = "-", .prefix_maps = prefix_maps };
	g_autoptr(GError) err = NULL;

	command__parse(&export_argp, argc, argv, &request);
	if (wants_recording(&request) ? export_recording(&request, &err) :
					export_profile(&request, &err))
		return EXIT_SUCCESS;
	return command__fail(err);
}
DEFINE_COMMAND(export, "export", "Write a flame graph, or a file for another tool");

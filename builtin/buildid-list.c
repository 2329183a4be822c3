// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include "builtin/input.h"
#include "util/sample/reader.h"
#include "util/ui/recording-lists.h"

struct build_list_request {
	struct input *input;
	bool only_hits, kernel;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct build_list_request *request = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = request->input;
	else if (key == 'H')
		request->only_hits = true;
	else if (key == 'k')
		request->kernel = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static bool print_id(struct build_id id, const char *name, GError **err)
{
	if (id.size)
		recording_list__print_build(stdout, id, NULL);
	return id.size ||
	       fail(err, "%s has no build-id; the linker adds one with --build-id", name);
}

static bool print_id_of_file(const char *path, GError **err)
{
	AUTO(object_set) *objects = object_set__new(NULL, NULL);
	struct object *object = object_set__open(objects, path, err);

	return object && print_id(object__build_id(object), path, err);
}

static bool list_builds(const struct build_list_request *request, const char *path, GError **err)
{
	AUTO(source) *source = source__open(path, err);
	AUTO(sample_reader) *reader = NULL;

	if (!source)
		return false;
	if (source->head.size >= SELFMAG && !memcmp(source->head.data, ELFMAG, SELFMAG))
		return print_id_of_file(path, err);
	reader = sample_reader__open(source, &request->input->read, STREAM_NO_UNWIND, err);
	return reader && recording_list__print_builds(stdout, sample_reader__stream(reader),
						      request->only_hits, err);
}

static int buildid_list(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "with-hits", 'H', .doc = "Only the builds in which a sample fell" },
		{ "kernel", 'k', .doc = "Show the build-id of the running kernel" },
		{},
	};
	static const struct argp_child children[] = { { &input_argp, 0, "Input:" }, {} };
	static const struct argp argp = { options, parse_option, NULL,
					  "List the build-ids of a recording or an ELF file.",
					  children };
	AUTO(input) *input = input__new();
	struct build_list_request request = { input };
	g_autoptr(GError) err = NULL;

	command__parse(&argp, argc, argv, &request);
	if (request.kernel)
		print_id(build_id__of_running_kernel(NULL), "the running kernel", &err);
	else
		for (const char *const *path = input__paths(input); *path && !err; path++)
			list_builds(&request, *path, &err);
	return err ? command__fail(err) : EXIT_SUCCESS;
}
DEFINE_COMMAND(buildid_list, "buildid-list", "List the build-ids of a recording");

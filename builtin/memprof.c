// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/memprof.h"

#include "builtin/builtin.h"
#include "util/import/luajit.h"

enum {
	OPTION_LEAK_ONLY = 0x100,
	OPTION_HUMAN_READABLE
};

struct memprof_request {
	const char *path;
	struct memprof_print_options print;
};

static const struct argp_option options[] = {
	{ "input", 'i', "FILE", 0, "Read this memprof file; - is standard input" },
	{ "leak-only", OPTION_LEAK_ONLY, NULL, 0, "Show only what is still held at the end" },
	{ "human-readable", OPTION_HUMAN_READABLE, NULL, 0, "Show sizes in KiB, MiB and GiB" },
	{}
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct memprof_request *request = state->input;

	switch (key) {
	case 'i':
	case ARGP_KEY_ARG:
		if (request->path)
			command__usage_error("memprof reads one file");
		request->path = value;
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
	static const struct argp argp = { options, parse_option, "-i FILE",
					  "Show who allocates, frees and holds LuaJIT's memory." };
	struct memprof_request request = {};
	g_autoptr(GError) err = NULL;

	command__parse(&argp, argc, argv, &request);
	if (!request.path)
		command__usage_error("name the memprof file with -i FILE");

	AUTO(diag) *diag = diag__new(true);
	AUTO(source) *source = source__open(request.path, &err);
	AUTO(memprof) *memprof = source ? memprof__load(source, diag, &err) : NULL;

	if (!memprof)
		return command__fail(err);
	memprof__print(memprof, &request.print, stdout);
	return EXIT_SUCCESS;
}
DEFINE_COMMAND(memprof_main, "memprof", "Show a Tarantool LuaJIT allocation profile");

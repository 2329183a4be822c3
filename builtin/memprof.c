// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/memprof.h"

#include "builtin/builtin.h"
#include "util/import/luajit.h"

enum {
	OPTION_LEAK_ONLY = 0x100,
	OPTION_HUMAN_READABLE,
	OPTION_TIME
};

struct memprof_request {
	const char *path;
	struct read_options read;
	struct memprof_print_options print;
};

static const struct argp_option options[] = {
	{ "input", 'i', "FILE", 0,
	  "Read this recording or LuaJIT file (perf.data); - is standard input" },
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
	case OPTION_TIME:
		if (!selection__add(&request->read.selection, SELECT_TIMES, value, &err))
			command__usage_error("%s", err->message);
		return 0;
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
	static const struct argp argp = { options, parse_option, "[FILE]",
					  "Show who allocates, frees and holds memory." };
	AUTO(diag) *diag = diag__new(true);
	struct memprof_request request = { .read.diag = diag };
	g_autoptr(GError) err = NULL;

	command__parse(&argp, argc, argv, &request);

	AUTO(source) *source = source__open(request.path ?: "perf.data", &err);
	AUTO(memprof) *memprof = source ? memprof__load(source, &request.read, &err) : NULL;

	selection__release(&request.read.selection);
	if (!memprof)
		return command__fail(err);
	memprof__print(memprof, &request.print, stdout);
	return EXIT_SUCCESS;
}
DEFINE_COMMAND(memprof_main, "memprof", "Show who allocates and holds memory");

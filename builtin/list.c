// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "builtin/builtin.h"
#include "util/event/list.h"

enum {
	OPT_RAW_DUMP = 0x100
};

struct list_request {
	struct event_list list;
	GPtrArray *words;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct list_request *request = state->input;

	if (key == OPT_RAW_DUMP)
		request->list.names_only = true;
	else if (key == ARGP_KEY_ARG)
		g_ptr_array_add(request->words, arg);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static int cmd_list(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "raw-dump", OPT_RAW_DUMP, NULL, 0, "Print only the names, one a line" },
		{},
	};
	static const struct argp argp = {
		options, parse_option, "[hw|sw|cache|pmu|raw|tracepoint|PATTERN]...",
		"Show the events that record -e accepts on this machine."
	};
	g_autoptr(GPtrArray) words = g_ptr_array_new();
	struct list_request request = { { stdout }, words };
	bool failed = false;

	command__parse(&argp, argc, argv, &request);
	if (!words->len)
		g_ptr_array_add(words, NULL);
	for (unsigned int i = 0; i < words->len; i++) {
		g_autoptr(GError) err = NULL;

		if (!event_list__print(&request.list, words->pdata[i], &err))
			failed = command__fail(err) && !request.list.shown;
	}
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
DEFINE_COMMAND(cmd_list, "list", "Show the events that can be recorded here");

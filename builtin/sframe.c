// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "builtin/builtin.h"
#include "util/sframe-tools/command.h"

enum {
	OPTION_JSON = 256,
	OPTION_VERSION
};

struct sframe_request {
	struct sframe_command command;
	bool has_action;
	bool wants_json;
	GPtrArray *files;
};

static const struct action_syntax {
	const char *name;
	const char *operands;
	/* With 0, any number of files may follow. */
	unsigned int nr_operands;
} actions[NR_SFRAME_ACTIONS] = {
	[SFRAME_DUMP] = { "dump", "FILE", 1 },
	[SFRAME_LOOKUP] = { "lookup", "FILE ADDRESS", 2 },
	[SFRAME_STATS] = { "stats", "FILE...", 0 },
	[SFRAME_VERIFY] = { "verify", "FILE...", 0 },
	[SFRAME_GENERATE] = { "generate", "FILE -o OUTPUT", 1 },
};

static enum sframe_action find_action(const char *name)
{
	for (enum sframe_action action = 0; name && action < NR_SFRAME_ACTIONS; action++)
		if (!strcmp(actions[action].name, name))
			return action;
	command__usage_error("sframe takes one of dump, lookup, stats, verify and generate");
}

static void choose_action(struct sframe_request *request, const char *name)
{
	request->command.action = find_action(name);
	request->has_action = true;
}

static u64 parse_address(const char *text)
{
	u64 address;

	if (!g_ascii_string_to_unsigned(text + (g_ascii_strncasecmp(text, "0x", 2) ? 0 : 2), 16, 0,
					UINT64_MAX, &address, NULL))
		command__usage_error("'%s' is not a hexadecimal address", text);
	return address;
}

static void check_request(struct sframe_request *request)
{
	struct sframe_command *command = &request->command;
	const struct action_syntax *action =
		&actions[request->has_action ? command->action : find_action(NULL)];
	unsigned int count = request->files->len;

	if (!count || (action->nr_operands && count != action->nr_operands) ||
	    (command->action == SFRAME_GENERATE && !command->output))
		command__usage_error("sframe %s takes %s", action->name, action->operands);
	if (request->wants_json && command->action != SFRAME_STATS)
		command__usage_error("--json is for sframe stats");
	if ((command->output || command->version) && command->action != SFRAME_GENERATE)
		command__usage_error("--output and --version are for sframe generate");
	if (command->action == SFRAME_LOOKUP)
		command->address = parse_address(g_ptr_array_steal_index(request->files, 1));
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct sframe_request *request = state->input;

	if (key == 'o')
		request->command.output = arg;
	else if (key == OPTION_VERSION)
		request->command.version = command__number("--version", arg, 2, 3);
	else if (key == OPTION_JSON)
		request->wants_json = true;
	else if (key == ARGP_KEY_ARG && request->has_action)
		g_ptr_array_add(request->files, arg);
	else if (key == ARGP_KEY_ARG)
		choose_action(request, arg);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp parser = {
	.options =
		(const struct argp_option[]){
			{ "json", OPTION_JSON, NULL, 0, "stats: write JSON" },
			{ "output", 'o', "OUTPUT", 0, "generate: the copy to write" },
			{ "version", OPTION_VERSION, "2|3", 0,
			  "generate: the version of SFrame (default 3)" },
			{},
		},
	.parser = parse_option,
	.args_doc = "dump FILE\nlookup FILE ADDRESS\nstats FILE...\nverify FILE...\n"
		    "generate FILE -o OUTPUT",
	.doc = "Inspect, check and add the SFrame tables of ELF files.",
};

static int sframe(int argc, char **argv)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	struct json_writer json = { stdout, .indent = 2, .digits = 6 };
	struct sframe_request request = { .files = files };
	int status = EXIT_SUCCESS;

	command__parse(&parser, argc, argv, &request);
	check_request(&request);
	if (request.wants_json) {
		request.command.json = &json;
		json__begin_array(&json, NULL);
	}
	for (unsigned int i = 0; i < files->len; i++) {
		g_autoptr(GError) err = NULL;

		if (!sframe_command__run(&request.command, files->pdata[i], &err))
			status = command__fail(err);
	}
	if (request.wants_json)
		json__end_array(&json);
	return status;
}
DEFINE_COMMAND(sframe, "sframe", "Inspect, check and generate SFrame tables");

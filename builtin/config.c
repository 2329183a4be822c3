// SPDX-License-Identifier: GPL-2.0-only
#include "util/config/config.h"

#include "builtin/builtin.h"
#include "util/base/text.h"

enum {
	OPT_SYSTEM = 0x100,
	OPT_USER,
};

struct config_request {
	bool list, system, user;
	GPtrArray *words;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct config_request *request = state->input;

	if (key == 'l')
		request->list = true;
	else if (key == OPT_SYSTEM)
		request->system = true;
	else if (key == OPT_USER)
		request->user = true;
	else if (key == ARGP_KEY_ARG)
		g_ptr_array_add(request->words, arg);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static void print_entry(const struct config_entry *entry)
{
	g_autofree char *line = g_strconcat(entry->key, "=", entry->value, NULL);
	g_autofree char *shown = text__printable(line);

	puts(shown);
}

/* A @key of NULL means all. */
static bool show(const struct config_request *request, const char *path, const char *key,
		 GError **err)
{
	AUTO(diag) *diag = diag__new(true);
	AUTO_CONFIG config = {};

	if (key && !strchr(key, '.'))
		return fail(err, "'%s' is not of the form SECTION.NAME", key);
	if (!request->system && !request->user)
		config__read_defaults(&config, diag);
	else if (!config__read(&config, path, err))
		return false;
	vec__for_each(entry, &config.entries)
		if (entry == config__find(&config, key ?: entry->key))
			print_entry(entry);
	return true;
}

static bool run_word(const struct config_request *request, const char *word, GError **err)
{
	g_autofree char *path = request->system ? g_strdup(SYSTEM_CONFIG) : config__user_path();
	g_auto(GStrv) sides = g_strsplit(word ?: "", "=", 2);

	if (*sides && sides[1])
		return config__set(path, sides[0], sides[1], err);
	return show(request, path, word, err);
}

static int cmd_config(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "list", 'l', .doc = "Show all settings (the default)" },
		{ "user", OPT_USER, .doc = "Use only ~/.perfconfig" },
		{ "system", OPT_SYSTEM, .doc = "Use only " SYSTEM_CONFIG },
		{},
	};
	static const struct argp argp = { options, parse_option, "[SECTION.NAME[=VALUE]]...",
					  "Show or change settings, which are shared with perf." };
	g_autoptr(GPtrArray) words = g_ptr_array_new();
	struct config_request request = { .words = words };
	g_autoptr(GError) err = NULL;

	command__parse(&argp, argc, argv, &request);
	if (request.system && request.user)
		command__usage_error("--system cannot be combined with --user");
	if (request.list && words->len)
		command__usage_error(
			"--list takes no names: give a name without --list to see its value");
	if (!words->len)
		g_ptr_array_add(words, NULL);
	for (unsigned int i = 0; i < words->len; i++)
		if (!run_word(&request, words->pdata[i], &err))
			return command__fail(err);
	return EXIT_SUCCESS;
}
DEFINE_COMMAND(cmd_config, "config", "Show or change the settings of ~/.perfconfig");

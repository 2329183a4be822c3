// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "builtin/builtin.h"
#include "builtin/option-values.h"
#include "util/export/archive.h"
#include "util/object/cache-upkeep.h"

#define NO_LIMIT UINT64_MAX

enum {
	OPT_PRUNE = 256,
	OPT_BUILDID_DIR,
	OPT_TARGET_NS,
	OPT_DEBUGINFOD,
};

struct cache_command {
	struct cache_upkeep upkeep;
	/* The options that change the cache or print something, in the order given. */
	VEC(struct cache_action {
		int key;
		const char *argument;
	})
	actions;
	bool fetches;
};

static const struct argp_option cache_options[] = {
	{ "add", 'a', "FILES", 0, "Add these files, with their debug files" },
	{ "update", 'u', "FILES", 0, "Add these files, in place of any copy of the same build" },
	{ "remove", 'r', "FILES", 0, "Remove the builds that these files are now" },
	{ "purge", 'p', "PATHS", 0, "Remove every build that had one of these paths" },
	{ "purge-all", 'P', NULL, 0, "Remove everything" },
	{ "prune", OPT_PRUNE, "LIMITS", 0,
	  "Remove the least recently used builds, down to a size such as 2G or an age such as 30d" },
	{ "list", 'l', NULL, 0, "List the cached builds" },
	{ "missing", 'M', "RECORDING", 0,
	  "List the builds that RECORDING needs and the cache lacks" },
	{ "kcore", 'k', "FILE", 0, "Add the symbols and code of a kernel, from /proc/kcore" },
	{ "dry-run", 'n', NULL, 0, "Say what would be removed, and remove nothing" },
	{ "force", 'f', NULL, 0, "Copy a kcore again, or read another user's recording" },
	{ "verbose", 'v', NULL, 0, "Say what is done, and list sizes and times of last use" },
	{ "buildid-dir", OPT_BUILDID_DIR, "DIR", 0, "The cache (default: ~/.debug)" },
	{ "target-ns", OPT_TARGET_NS, "PID", 0, "Take paths as the process PID sees them" },
	{ "debuginfod", OPT_DEBUGINFOD, "URLS", OPTION_ARG_OPTIONAL,
	  "Fetch missing debug files from URLS (default: $DEBUGINFOD_URLS)" },
	{},
};

static void parse_limits(struct cache_command *command, const char *text)
{
	g_auto(GStrv) limits = g_strsplit(text, ",", 0);
	bool valid = *limits;

	for (char **limit = limits; *limit; limit++)
		valid &= parse_size_or_time(*limit, &command->upkeep.max_size,
					    &command->upkeep.max_age);
	if (!valid)
		command__usage_error(
			"--prune takes a size such as 2G, an age such as 30d, or both, not '%s'",
			text);
}

static error_t parse_cache_option(int key, char *arg, struct argp_state *state)
{
	struct cache_command *command = state->input;

	switch (key) {
	case OPT_PRUNE:
		parse_limits(command, arg);
		__attribute__((fallthrough));
	case 'a':
	case 'u':
	case 'r':
	case 'p':
	case 'P':
	case 'l':
	case 'M':
	case 'k':
		return vec__push(&command->actions, (struct cache_action){ key, arg }) ? 0 : ENOMEM;
	case 'n':
		command->upkeep.dry_run = true;
		return 0;
	case 'f':
		command->upkeep.options.force = true;
		return 0;
	case 'v':
		command->upkeep.verbose = true;
		return 0;
	case OPT_BUILDID_DIR:
		command->upkeep.options.buildid_dir = arg;
		return 0;
	case OPT_TARGET_NS:
		command->upkeep.target = command__number("--target-ns", arg, 1, INT_MAX);
		return 0;
	case OPT_DEBUGINFOD:
		command->fetches = true;
		return arg && !g_setenv("DEBUGINFOD_URLS", arg, true) ? ENOMEM : 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp cache_argp = {
	cache_options,
	parse_cache_option,
	NULL,
	"Manage the cache of recorded builds, which perf shares. Lists have commas between items.",
};

static bool list_missing(struct cache_upkeep *upkeep, const char *path, GError **err)
{
	const struct read_options options = { .diag = upkeep->options.diag,
					      .force = upkeep->options.force,
					      .buildid_dir = upkeep->options.buildid_dir };
	AUTO(source) *source = source__open(path, err);

	return source &&
	       export__visit_needed(source, &options, cache_upkeep__print_if_missing, upkeep, err);
}

/* A file that fails does not keep the others from being handled. */
static int change_files(const struct cache_upkeep *upkeep, enum cache_change change,
			const char *list)
{
	g_auto(GStrv) names = g_strsplit(list, ",", 0);
	int status = EXIT_SUCCESS;

	for (char **name = names; *name; name++) {
		g_autoptr(GError) err = NULL;

		if (**name && !cache_upkeep__change(upkeep, change, *name, &err))
			status = command__fail(err);
	}
	return status;
}

static int act(struct cache_upkeep *upkeep, const struct cache_action *action)
{
	static const enum cache_change changes[] = {
		['a'] = CACHE_ADD, ['u'] = CACHE_UPDATE, ['r'] = CACHE_REMOVE, ['p'] = CACHE_PURGE
	};
	g_autoptr(GError) err = NULL;

	if (action->key == 'P')
		cache_upkeep__purge_all(upkeep, &err);
	else if (action->key == OPT_PRUNE)
		cache_upkeep__prune(upkeep, &err);
	else if (action->key == 'l')
		cache_upkeep__list(upkeep, &err);
	else if (action->key == 'M')
		list_missing(upkeep, action->argument, &err);
	else if (action->key == 'k')
		cache_upkeep__add_kcore(upkeep, action->argument, &err);
	else
		return change_files(upkeep, changes[action->key], action->argument);
	return err ? command__fail(err) : EXIT_SUCCESS;
}

static void check_actions(const struct cache_command *command)
{
	if (!command->actions.nr)
		command__usage_error(
			"say what to do, such as --list; see perf-sf buildid-cache --help");
	vec__for_each(action, &command->actions)
		if (command->upkeep.dry_run &&
		    (action->key == 'a' || action->key == 'u' || action->key == 'k'))
			command__usage_error("--dry-run is for removing, and not for -%c",
					     action->key);
}

static int buildid_cache(int argc, char **argv)
{
	AUTO(diag) *diag = diag__new(true);
	struct cache_command command = {
		{ { diag }, .out = stdout, .max_size = NO_LIMIT, .max_age = NO_LIMIT }
	};
	int status = EXIT_SUCCESS;

	command__parse(&cache_argp, argc, argv, &command);
	check_actions(&command);
	if (!command.fetches)
		g_unsetenv("DEBUGINFOD_URLS");
	command.upkeep.cache = cache__new(&command.upkeep.options, false);
	vec__for_each(action, &command.actions)
		status |= act(&command.upkeep, action);
	cache__free(command.upkeep.cache);
	vec__release(&command.actions);
	return status;
}
DEFINE_COMMAND(buildid_cache, "buildid-cache",
	       "Add to, list and prune the cache of recorded builds");

// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "builtin/builtin.h"
#include "builtin/option-values.h"
#include "util/base/text.h"
#include "util/export/archive.h"
#include "util/object/cache.h"
#include "util/object/kcore.h"

#define NO_LIMIT UINT64_MAX

enum {
	OPT_PRUNE = 256,
	OPT_BUILDID_DIR,
	OPT_TARGET_NS,
	OPT_DEBUGINFOD,
};

struct cache_command {
	struct object_options options;
	struct cache *cache;
	/* The options that change the cache or print something, in the order given. */
	VEC(struct cache_action {
		int key;
		const char *argument;
	})
	actions;
	u64 max_size, max_age;
	pid_t target;
	bool verbose, dry_run, fetches;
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
		valid &= parse_size_or_time(*limit, &command->max_size, &command->max_age);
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
		command->dry_run = true;
		return 0;
	case 'f':
		command->options.force = true;
		return 0;
	case 'v':
		command->verbose = true;
		return 0;
	case OPT_BUILDID_DIR:
		command->options.buildid_dir = arg;
		return 0;
	case OPT_TARGET_NS:
		command->target = command__number("--target-ns", arg, 1, INT_MAX);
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

static void print_build(const char *prefix, struct build_id id, const char *path)
{
	g_autofree char *shown = text__printable(path);

	printf("%s%s %s\n", prefix, id.size ? build_id__text(&id).hex : "-", shown);
}

static void print_item(const struct cache_command *command, const struct cache_item *item)
{
	g_autoptr(GDateTime) used = g_date_time_new_from_unix_local(item->used / NSEC_PER_SEC);
	g_autofree char *time = used ? g_date_time_format(used, "%F %T") : NULL;
	g_autofree char *details = g_strdup_printf("%s %10" PRIu64 " ", time ?: "?", item->size);

	print_build(command->verbose ? details : "", item->id, item->origin);
}

static bool remove_item(struct cache_command *command, const struct cache_item *item, GError **err)
{
	if (!command->dry_run && !cache__remove_item(command->cache, item, err))
		return false;
	if (command->dry_run || command->verbose)
		print_build(command->dry_run ? "Would remove " : "Removed ", item->id,
			    item->origin);
	return true;
}

/* Removes the entries that have @id and @origin. Either may be NULL, which any entry has. */
static bool remove_matching(struct cache_command *command, const struct build_id *id,
			    const char *origin, GError **err)
{
	AUTO_CACHE_LISTING listing = {};

	if (!cache__list(command->cache, &listing, err))
		return false;
	vec__for_each(item, &listing)
		if ((!id || build_id__equal(id, &item->id)) &&
		    (!origin || !strcmp(origin, item->origin)) && !remove_item(command, item, err))
			return false;
	return true;
}

static bool prune(struct cache_command *command, GError **err)
{
	u64 now = clock__now(CLOCK_REALTIME), size = 0;
	AUTO_CACHE_LISTING listing = {};

	if (!cache__list(command->cache, &listing, err))
		return false;
	vec__for_each(item, &listing)
		size += item->size;
	vec__for_each(item, &listing) {
		if (size <= command->max_size && now - MIN(item->used, now) <= command->max_age)
			break;
		if (!remove_item(command, item, err))
			return false;
		size -= item->size;
	}
	return true;
}

static bool list(struct cache_command *command, GError **err)
{
	AUTO_CACHE_LISTING listing = {};

	if (!cache__list(command->cache, &listing, err))
		return false;
	vec__for_each(item, &listing)
		print_item(command, item);
	return true;
}

static void print_if_missing(struct object *object, void *context)
{
	if (!cache__has(((struct cache_command *)context)->cache, object))
		print_build("", cache__id_of(object), object->path);
}

static bool list_missing(struct cache_command *command, const char *path, GError **err)
{
	const struct read_options options = { .diag = command->options.diag,
					      .force = command->options.force,
					      .buildid_dir = command->options.buildid_dir };
	AUTO(source) *source = source__open(path, err);

	return source && export__visit_needed(source, &options, print_if_missing, command, err);
}

static bool add_kcore(struct cache_command *command, const char *path, GError **err)
{
	g_autofree char *copy =
		cache__store_kcore(command->cache, path, command->options.force, err);

	if (copy && command->verbose)
		printf("The kernel's code is in %s\n", copy);
	return copy;
}

/* Returns the path under which the cache files @name. The file need not exist any more. */
static char *origin_of(const struct cache_command *command, const char *name)
{
	if (*name == '[')
		return g_strdup(name);
	if (command->target)
		return g_canonicalize_filename(name, "/");
	return realpath(name, NULL) ?: g_canonicalize_filename(name, NULL);
}

static bool act_on_file(struct cache_command *command, int key, const char *name, GError **err)
{
	AUTO(object_set) *objects = object_set__new(&command->options, NULL);
	g_autofree char *origin = origin_of(command, name);
	g_autofree char *inside = g_strdup_printf("/proc/%d/root%s", command->target, origin);
	struct object *object;
	struct build_id id;

	if (key == 'p')
		return remove_matching(command, NULL, origin, err);
	object = cache__open_file(objects, command->target ? inside : origin, origin, err);
	if (!object)
		return false;
	id = cache__id_of(object);
	if (key == 'r')
		return remove_matching(command, &id, NULL, err);
	if (!(key == 'u' ? cache__replace : cache__improve)(command->cache, object, err))
		return false;
	if (command->verbose)
		print_build(key == 'u' ? "Updated " : "Added ", id, origin);
	return true;
}

/* A file that fails does not keep the others from being handled. */
static int act_on_files(struct cache_command *command, const struct cache_action *action)
{
	g_auto(GStrv) names = g_strsplit(action->argument, ",", 0);
	int status = EXIT_SUCCESS;

	for (char **name = names; *name; name++) {
		g_autoptr(GError) err = NULL;

		if (**name && !act_on_file(command, action->key, *name, &err))
			status = command__fail(err);
	}
	return status;
}

static int act(struct cache_command *command, const struct cache_action *action)
{
	g_autoptr(GError) err = NULL;

	if (action->key == 'P')
		remove_matching(command, NULL, NULL, &err);
	else if (action->key == OPT_PRUNE)
		prune(command, &err);
	else if (action->key == 'l')
		list(command, &err);
	else if (action->key == 'M')
		list_missing(command, action->argument, &err);
	else if (action->key == 'k')
		add_kcore(command, action->argument, &err);
	else
		return act_on_files(command, action);
	return err ? command__fail(err) : EXIT_SUCCESS;
}

static void check_actions(const struct cache_command *command)
{
	if (!command->actions.nr)
		command__usage_error(
			"say what to do, such as --list; see perf-sf buildid-cache --help");
	vec__for_each(action, &command->actions)
		if (command->dry_run &&
		    (action->key == 'a' || action->key == 'u' || action->key == 'k'))
			command__usage_error("--dry-run is for removing, and not for -%c",
					     action->key);
}

static int buildid_cache(int argc, char **argv)
{
	AUTO(diag) *diag = diag__new(true);
	struct cache_command command = { { diag }, .max_size = NO_LIMIT, .max_age = NO_LIMIT };
	int status = EXIT_SUCCESS;

	command__parse(&cache_argp, argc, argv, &command);
	check_actions(&command);
	if (!command.fetches)
		g_unsetenv("DEBUGINFOD_URLS");
	command.cache = cache__new(&command.options, false);
	vec__for_each(action, &command.actions)
		status |= act(&command, action);
	cache__free(command.cache);
	vec__release(&command.actions);
	return status;
}
DEFINE_COMMAND(buildid_cache, "buildid-cache",
	       "Add to, list and prune the cache of recorded builds");

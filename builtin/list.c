// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "builtin/builtin.h"
#include "util/event/names.h"
#include "util/tracepoint/tracefs.h"

#define NAME_WIDTH 50

enum {
	OPT_RAW_DUMP = 0x100
};

struct list {
	bool names_only;
	GPtrArray *words;
	/* NULL to show every event of a kind. */
	const char *pattern;
	unsigned int shown;
	bool failed;
};

static bool matches(const char *pattern, const char *name)
{
	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, name, FNM_CASEFOLD);
	return strcasestr(name, pattern);
}

static void show(struct list *list, const char *name, const char *alias, const char *description)
{
	g_autofree char *names = g_strjoin(" OR ", name, alias, NULL);

	if (list->pattern && !matches(list->pattern, name) &&
	    !matches(list->pattern, alias ?: name))
		return;
	list->shown++;
	if (list->names_only)
		puts(name);
	else
		printf("  %-*s [%s]\n", NAME_WIDTH, names, description);
}

/* An event that is refused for want of privilege may well exist. */
static bool kernel_has(const char *name)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .disabled = 1, .exclude_kernel = 1, .exclude_hv = 1
	};
	int fd;

	generic_event__parse(name, &attr);
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return errno == EACCES || errno == EPERM;
	close(fd);
	return true;
}

static void list_generic(struct list *list, u32 type, const char *description)
{
	g_auto(GStrv) names = generic_event__names(type);

	for (char **name = names; *name; name++)
		if (kernel_has(*name))
			show(list, *name, generic_event__alias(*name), description);
}

static void list_hardware(struct list *list)
{
	list_generic(list, PERF_TYPE_HARDWARE, "Hardware event");
}

static void list_software(struct list *list)
{
	list_generic(list, PERF_TYPE_SOFTWARE, "Software event");
}

static void list_caches(struct list *list)
{
	list_generic(list, PERF_TYPE_HW_CACHE, "Hardware cache event");
}

static void list_pmus(struct list *list)
{
	g_auto(GStrv) pmus = pmu__names();

	for (char **pmu = pmus; *pmu; pmu++) {
		g_auto(GStrv) aliases = pmu__aliases(*pmu);

		for (char **alias = aliases; *alias; alias++) {
			g_autofree char *name = g_strdup_printf("%s/%s/", *pmu, *alias);

			show(list, name, NULL, "Kernel PMU event");
		}
	}
}

static void list_raw(struct list *list)
{
	if (list->names_only || list->pattern)
		return;
	show(list, "rNNN", NULL, "Raw hardware event descriptor");
	show(list, "PMU/TERM=VALUE,.../", NULL, "Raw hardware event descriptor");
	show(list, "mem:ADDRESS[/LENGTH][:rwx]", NULL, "Hardware breakpoint");
}

static void list_tracepoints(struct list *list)
{
	g_autoptr(GError) err = NULL;
	g_auto(GStrv) names = tracefs__match("*:*", &err);

	for (char **name = names; name && *name; name++)
		if (!g_str_has_prefix(*name, "ftrace:"))
			show(list, *name, NULL, "Tracepoint event");
	if (!names && !(list->pattern && list->shown))
		list->failed = command__fail(err) && !list->shown;
}

static const struct kind {
	const char *spellings[3];
	void (*list)(struct list *list);
} kinds[] = {
	{ { "hw", "hardware" }, list_hardware },
	{ { "sw", "software" }, list_software },
	{ { "cache", "hwcache" }, list_caches },
	{ { "pmu" }, list_pmus },
	{ { "raw" }, list_raw },
	{ { "tracepoint" }, list_tracepoints },
};

/* @word is a kind, a pattern, or NULL for everything. */
static void list_word(struct list *list, const char *word)
{
	list->pattern = NULL;
	for (size_t i = 0; word && i < ARRAY_SIZE(kinds); i++) {
		if (g_strv_contains(kinds[i].spellings, word)) {
			kinds[i].list(list);
			return;
		}
	}
	list->pattern = word;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		kinds[i].list(list);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct list *list = state->input;

	if (key == OPT_RAW_DUMP)
		list->names_only = true;
	else if (key == ARGP_KEY_ARG)
		g_ptr_array_add(list->words, arg);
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
	struct list list = { .words = words };

	command__parse(&argp, argc, argv, &list);
	if (!words->len)
		g_ptr_array_add(words, NULL);
	for (unsigned int i = 0; i < words->len; i++)
		list_word(&list, words->pdata[i]);
	return list.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
DEFINE_COMMAND(cmd_list, "list", "Show the events that can be recorded here");

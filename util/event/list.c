// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/list.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/event/names.h"
#include "util/event/pmu.h"
#include "util/tracepoint/tracefs.h"

#define NAME_WIDTH 50

static bool matches(const char *pattern, const char *name)
{
	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, name, FNM_CASEFOLD);
	return strcasestr(name, pattern);
}

static void show(struct event_list *list, const char *name, const char *alias,
		 const char *description)
{
	g_autofree char *names = g_strjoin(" OR ", name, alias, NULL);

	if (list->pattern && !matches(list->pattern, name) &&
	    !matches(list->pattern, alias ?: name))
		return;
	list->shown++;
	if (list->names_only)
		fprintf(list->out, "%s\n", name);
	else
		fprintf(list->out, "  %-*s [%s]\n", NAME_WIDTH, names, description);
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

static void list_generic(struct event_list *list, u32 type, const char *description)
{
	g_auto(GStrv) names = generic_event__names(type);

	for (char **name = names; *name; name++)
		if (kernel_has(*name))
			show(list, *name, generic_event__alias(*name), description);
}

static void list_hardware(struct event_list *list)
{
	list_generic(list, PERF_TYPE_HARDWARE, "Hardware event");
}

static void list_software(struct event_list *list)
{
	list_generic(list, PERF_TYPE_SOFTWARE, "Software event");
}

static void list_caches(struct event_list *list)
{
	list_generic(list, PERF_TYPE_HW_CACHE, "Hardware cache event");
}

static void list_pmus(struct event_list *list)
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

static void list_raw(struct event_list *list)
{
	if (list->names_only || list->pattern)
		return;
	show(list, "rNNN", NULL, "Raw hardware event descriptor");
	show(list, "PMU/TERM=VALUE,.../", NULL, "Raw hardware event descriptor");
	show(list, "mem:ADDRESS[/LENGTH][:rwx]", NULL, "Hardware breakpoint");
}

static void list_tracepoints(struct event_list *list)
{
	g_auto(GStrv) names =
		tracefs__match("*:*", list->pattern && list->shown ? NULL : &list->error);

	for (char **name = names; name && *name; name++)
		if (!g_str_has_prefix(*name, "ftrace:"))
			show(list, *name, NULL, "Tracepoint event");
}

static const struct event_list_kind {
	const char *spellings[3];
	void (*list)(struct event_list *list);
} kinds[] = {
	{ { "hw", "hardware" }, list_hardware },
	{ { "sw", "software" }, list_software },
	{ { "cache", "hwcache" }, list_caches },
	{ { "pmu" }, list_pmus },
	{ { "raw" }, list_raw },
	{ { "tracepoint" }, list_tracepoints },
};

bool event_list__print(struct event_list *list, const char *word, GError **err)
{
	const struct event_list_kind *chosen = NULL;

	for (size_t i = 0; word && i < ARRAY_SIZE(kinds); i++)
		if (g_strv_contains(kinds[i].spellings, word))
			chosen = &kinds[i];
	list->pattern = chosen ? NULL : word;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!chosen || chosen == &kinds[i])
			kinds[i].list(list);
	if (!list->error)
		return true;
	g_propagate_error(err, g_steal_pointer(&list->error));
	return false;
}

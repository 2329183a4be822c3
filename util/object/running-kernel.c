// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/running-kernel.h"

#include <stdio.h>

#include "util/object/internal.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/*
 * The anchor is _text, or _stext for a kernel that lists no _text. They are among the first
 * symbols, and the whole list is slow to read.
 */
static u64 find_anchor(const char **symbol)
{
	g_autoptr(FILE) symbols = fopen("/proc/kallsyms", "re");
	char line[1024];
	u64 stext = 0;

	while (symbols && fgets(line, sizeof(line), symbols)) {
		u64 address = g_ascii_strtoull(line, NULL, 16);

		if (g_str_has_suffix(line, " _text\n")) {
			*symbol = "_text";
			return address;
		}
		if (stext && address > stext)
			break;
		if (g_str_has_suffix(line, " _stext\n") && !(stext = address))
			break;
	}
	*symbol = "_stext";
	return stext;
}

static void add_modules(GArray *parts, bool with_build_ids)
{
	g_autoptr(FILE) modules = fopen("/proc/modules", "re");
	g_autofree char *line = NULL;

	for (size_t room = 0; modules && getline(&line, &room, modules) > 0;) {
		/* The fields are the name, size, use count, users, state and address. */
		g_auto(GStrv) fields = g_strsplit(line, " ", 0);
		struct object_description module = { .pid = -1, .kernel = true };

		if (g_strv_length(fields) < 6 || !(module.start = strtoull(fields[5], NULL, 16)))
			continue;
		module.path = g_strdup_printf("[%s]", fields[0]);
		module.size = strtoull(fields[1], NULL, 10);
		if (with_build_ids)
			module.build_id = build_id__of_running_kernel(fields[0]);
		g_array_append_val(parts, module);
	}
}

/* From Linux 6.4 the size counts parts that lie elsewhere, so the listed ranges overlap. */
static void end_at_next_part(GArray *parts, struct object_description *module)
{
	for (guint i = 0; i < parts->len; i++) {
		u64 start = g_array_index(parts, struct object_description, i).start;

		if (start > module->start)
			module->size = MIN(module->size, start - module->start);
	}
}

static void free_path(void *description)
{
	g_free((char *)((struct object_description *)description)->path);
}

static GArray *new_parts(void)
{
	GArray *parts = g_array_new(false, false, sizeof(struct object_description));

	g_array_set_clear_func(parts, free_path);
	return parts;
}

GArray *running_kernel__code(bool with_build_ids)
{
	GArray *parts = new_parts();
	const char *anchor;
	u64 start = find_anchor(&anchor);
	struct object_description kernel = {
		.pid = -1,
		.kernel = true,
		.start = start,
		.size = UINT64_MAX - start,
		.offset = start,
	};

	if (!start)
		return parts;
	kernel.path = g_strconcat(KERNEL_NAME, anchor, NULL);
	if (with_build_ids)
		kernel.build_id = build_id__of_running_kernel(NULL);
	g_array_append_val(parts, kernel);
	add_modules(parts, with_build_ids);
	for (guint i = 1; i < parts->len; i++)
		end_at_next_part(parts, &g_array_index(parts, struct object_description, i));
	return parts;
}

char *running_kernel__module_line(const struct object_description *module)
{
	return g_strdup_printf("%s %" PRIx64 "\n", module->path, module->start);
}

char *running_kernel__modules(void)
{
	g_autoptr(GArray) parts = new_parts();
	GString *text = g_string_new(NULL);

	add_modules(parts, false);
	for (guint i = 0; i < parts->len; i++) {
		g_autofree char *line = running_kernel__module_line(
			&g_array_index(parts, struct object_description, i));

		g_string_append(text, line);
	}
	return g_string_free(text, false);
}

u64 running_kernel__module_start(const char *name)
{
	g_autofree char *path = g_strdup_printf("[%s]", name);
	g_autoptr(GArray) parts = new_parts();

	add_modules(parts, false);
	for (guint i = 0; i < parts->len; i++)
		if (!strcmp(g_array_index(parts, struct object_description, i).path, path))
			return g_array_index(parts, struct object_description, i).start;
	return 0;
}

/* The kernel's own symbols come first and are sorted. Those of modules have a tab in their line. */
GArray *running_kernel__find_functions(int (*kind_of)(const char *name))
{
	GArray *functions = g_array_new(false, false, sizeof(struct kernel_function));
	g_autoptr(FILE) symbols = fopen("/proc/kallsyms", "re");
	struct kernel_function last = { .kind = -1 };
	char line[1024], *rest;

	while (symbols && fgets(line, sizeof(line), symbols) && !strchr(line, '\t')) {
		u64 address = strtoull(line, &rest, 16);

		if (strlen(rest) < sizeof(" T ") || g_ascii_tolower(rest[1]) != 't' ||
		    (address == last.start && last.kind >= 0))
			continue;
		last.end = address;
		if (last.kind >= 0 && last.start)
			g_array_append_val(functions, last);
		rest += strlen(" T ");
		/* A compiler adds a suffix to the name of a copy that it has specialised. */
		rest[strcspn(rest, ".\n")] = '\0';
		last = (struct kernel_function){ address, .kind = kind_of(rest) };
	}
	return functions;
}

/* Takes over @now, and tells whether it differs from the text that it replaces. */
static bool replace(char **kept, char *now)
{
	g_autofree char *before = *kept;

	*kept = now;
	return !before || strcmp(before, now);
}

bool module_watch__changed(struct module_watch *watch)
{
	char *count = NULL;

	/* Each load and unload is a uevent, and their count is quicker to read than the list. */
	g_file_get_contents("/sys/kernel/uevent_seqnum", &count, NULL, NULL);
	return replace(&watch->uevent_count, count ?: g_strdup("")) &&
	       replace(&watch->modules, running_kernel__modules());
}

void module_watch__release(struct module_watch *watch)
{
	g_free(watch->uevent_count);
	g_free(watch->modules);
}

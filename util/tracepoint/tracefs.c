// SPDX-License-Identifier: GPL-2.0-only
#include "util/tracepoint/tracefs.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#include "util/tracepoint/tracing-data.h"

static bool fail_access(const char *root, const char *path, GError **err)
{
	if (errno != EACCES && errno != EPERM)
		return fail_errno(err, "cannot read %s", path);
	return fail(err,
		    "no permission to read %s: run as root, or open it to your group with "
		    "'sudo mount -o remount,mode=750,gid=$(id -g) %s'",
		    path, root);
}

/* The library's own test leaks the path that it finds. */
static bool is_mounted(void)
{
	g_autofree char *mounts = NULL;

	return g_file_get_contents("/proc/mounts", &mounts, NULL, NULL) &&
	       strstr(mounts, " tracefs r");
}

static const char *find_root(GError **err)
{
	g_autofree char *events = NULL;
	/* If tracefs is not mounted, tracefs_tracing_dir() would mount it. */
	const char *root = is_mounted() ? tracefs_tracing_dir() : NULL;

	if (!root) {
		fail(err, "tracepoints need tracefs: mount it with "
			  "'sudo mount -t tracefs nodev /sys/kernel/tracing'");
		return NULL;
	}
	events = g_build_filename(root, "events", NULL);
	if (!eaccess(events, R_OK | X_OK))
		return root;
	fail_access(root, events, err);
	return NULL;
}

static char *read_file(const char *root, const char *name, GError **err)
{
	g_autofree char *path = g_build_filename(root, name, NULL);
	char *text;

	if (!eaccess(path, R_OK) && g_file_get_contents(path, &text, NULL, NULL))
		return text;
	fail_access(root, path, err);
	return NULL;
}

static char *read_event_file(const char *root, const char *name, const char *file, GError **err)
{
	g_autofree char *path = g_build_filename("events", name, file, NULL);

	return read_file(root, g_strdelimit(path, ":", '/'), err);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void match_system(GStrvBuilder *names, const char *root, const char *system,
			 const char *pattern)
{
	char **events = tracefs_system_events(root, system);

	for (char **event = events; event && *event; event++) {
		g_autofree char *name = g_strconcat(system, ":", *event, NULL);

		if (!fnmatch(pattern, name, 0))
			g_strv_builder_add(names, name);
	}
	tracefs_list_free(events);
}

char **tracefs__match(const char *pattern, GError **err)
{
	g_autofree char *system_pattern = g_strndup(pattern, strcspn(pattern, ":"));
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	const char *root = find_root(err);
	char **systems, **names;

	if (!root)
		return NULL;
	systems = tracefs_event_systems(root);
	for (char **system = systems; system && *system; system++)
		if (!fnmatch(system_pattern, *system, 0))
			match_system(builder, root, *system, pattern);
	tracefs_list_free(systems);
	names = g_strv_builder_end(builder);
	qsort(names, g_strv_length(names), sizeof(*names), compare_names);
	return names;
}

static bool read_id(const char *root, const char *name, u64 *id, GError **err)
{
	g_autofree char *text = read_event_file(root, name, "id", err);

	if (text)
		*id = g_ascii_strtoull(text, NULL, 10);
	return text;
}

bool tracefs__id(const char *name, u64 *id, GError **err)
{
	const char *root = find_root(err);

	return root && read_id(root, name, id, err);
}

u32 tracefs__field_offset(const char *name, const char *field)
{
	const char *root = find_root(NULL);
	g_autofree char *format = root ? read_event_file(root, name, "format", NULL) : NULL;
	g_autofree char *key = g_strconcat(" ", field, ";\toffset:", NULL);
	const char *found = format ? strstr(format, key) : NULL;

	return found ? strtoul(found + strlen(key), NULL, 10) : 0;
}

#define append_as(out, type, value) g_byte_array_append(out, (u8 *)&(type){ value }, sizeof(type))

static void append_string(GByteArray *out, const char *text)
{
	g_byte_array_append(out, (const u8 *)text, strlen(text) + 1);
}

/* Writes the size of @text and then @text, and frees it. Returns false if it is NULL. */
static bool append_file(GByteArray *out, char *text)
{
	if (!text)
		return false;
	append_as(out, u64, strlen(text));
	g_byte_array_append(out, (const u8 *)text, strlen(text));
	g_free(text);
	return true;
}

static bool append_header(GByteArray *out, const char *root, GError **err)
{
	g_byte_array_append(out, (const u8 *)TRACING_MAGIC, strlen(TRACING_MAGIC));
	append_string(out, "0.6");
	append_as(out, u8, HOST_BIG_ENDIAN);
	append_as(out, u8, sizeof(long));
	append_as(out, u32, getpagesize());
	append_string(out, "header_page");
	if (!append_file(out, read_file(root, "events/header_page", err)))
		return false;
	append_string(out, "header_event");
	return append_file(out, read_file(root, "events/header_event", err));
}

/* Returns the sorted names of the tracepoints with these ids. */
static GPtrArray *find_names(const char *root, const u64 *ids, size_t nr_ids, GError **err)
{
	g_autoptr(GHashTable) wanted = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) names = tracefs__match("*:*", err);
	u64 id;

	if (!names)
		return NULL;
	for (size_t i = 0; i < nr_ids; i++)
		g_hash_table_add(wanted, (void *)&ids[i]);
	for (char **name = names; *name && g_hash_table_size(wanted); name++)
		if (read_id(root, *name, &id, NULL) && g_hash_table_remove(wanted, &id))
			g_ptr_array_add(found, g_strdup(*name));
	if (!g_hash_table_size(wanted))
		return g_steal_pointer(&found);
	fail(err, "%u of the tracepoints are not in %s", g_hash_table_size(wanted), root);
	return NULL;
}

/* The format lets a system come more than once, so each event is written as a system. */
static bool append_formats(GByteArray *out, const char *root, const GPtrArray *names, GError **err)
{
	append_as(out, u32, 0); /* None of ftrace's own events follow. */
	append_as(out, u32, names->len);
	for (unsigned int i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		g_autofree char *system = g_strndup(name, strcspn(name, ":"));

		append_string(out, system);
		append_as(out, u32, 1);
		if (!append_file(out, read_event_file(root, name, "format", err)))
			return false;
	}
	return true;
}

GBytes *tracefs__tracing_data(const u64 *ids, size_t nr_ids, GError **err)
{
	const char *root = find_root(err);
	g_autoptr(GPtrArray) names = root ? find_names(root, ids, nr_ids, err) : NULL;
	g_autoptr(GByteArray) out = g_byte_array_new();
	g_autofree char *strings = NULL;

	if (!names || !append_header(out, root, err) || !append_formats(out, root, names, err))
		return NULL;
	append_as(out, u32, 0); /* kallsyms is empty. */
	strings = read_file(root, "printk_formats", NULL) ?: g_strdup("");
	append_as(out, u32, strlen(strings));
	g_byte_array_append(out, (const u8 *)strings, strlen(strings));
	append_as(out, u64, 0); /* saved_cmdlines is empty. */
	return g_byte_array_free_to_bytes(g_steal_pointer(&out));
}

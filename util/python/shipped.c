// SPDX-License-Identifier: GPL-2.0-only
#include "util/python/shipped.h"

#include <dirent.h>

#include "util/python/loader.h"

#define SUFFIX ".py"

static char *find_folder(GError **err)
{
	g_autofree char *support = python__support_folder(err);

	return support ? g_build_filename(support, SCRIPTS_FOLDER, NULL) : NULL;
}

/* Returns NULL if there is no such script. */
static struct shipped_script *read_script(const char *folder, const char *name)
{
	g_autofree char *path = g_strconcat(folder, "/", name, SUFFIX, NULL);
	g_autofree char *text = NULL;
	struct shipped_script *script;
	const char *summary;

	if (strchr(name, '/') || !g_file_get_contents(path, &text, NULL, NULL))
		return NULL;
	summary = strstr(text, "\"\"\"") ?: "";
	summary += strspn(summary, "\"\n");
	script = g_new(struct shipped_script, 1);
	script->path = g_steal_pointer(&path);
	script->summary = g_strndup(summary, strcspn(summary, "\"\n"));
	script->is_program = strstr(text, "\nimport perfsf");
	return script;
}

struct shipped_script *shipped_script__find(const char *name, GError **err)
{
	g_autofree char *folder = find_folder(err);
	struct shipped_script *script = folder ? read_script(folder, name) : NULL;

	if (folder && !script)
		fail(err, "no shipped script is called '%s': -l lists them, and -s runs a file",
		     name);
	return script;
}

void shipped_script__free(struct shipped_script *script)
{
	g_free(script->path);
	g_free(script->summary);
	g_free(script);
}

static int is_script(const struct dirent *entry)
{
	return g_str_has_suffix(entry->d_name, SUFFIX);
}

static void print_script(FILE *out, const char *folder, const char *file)
{
	g_autofree char *name = g_strndup(file, strlen(file) - strlen(SUFFIX));
	AUTO(shipped_script) *script = read_script(folder, name);

	if (script)
		fprintf(out, "  %-18s %s\n", name, script->summary);
}

bool shipped_scripts__print(FILE *out, GError **err)
{
	g_autofree char *folder = find_folder(err);
	struct dirent **entries;
	int count;

	if (!folder)
		return false;
	count = scandir(folder, &entries, is_script, versionsort);
	if (count < 0)
		return fail_errno(err, "cannot list %s", folder);
	for (int i = 0; i < count; i++) {
		print_script(out, folder, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return true;
}

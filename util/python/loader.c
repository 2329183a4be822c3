// SPDX-License-Identifier: GPL-2.0-only
#include "util/python/loader.h"

#include <dlfcn.h>
#include <stdlib.h>

#define HOST_FILE "script-host.so"

/* Beside the program in a build tree, or where `make install` puts it. */
static char *find_support_folder(GError **err)
{
	static const char *const places[] = { "python", "../lib/perf-sf" };
	g_autofree char *program = g_file_read_link("/proc/self/exe", err);
	g_autofree char *home = program ? g_path_get_dirname(program) : NULL;

	if (!home)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		g_autofree char *folder = g_canonicalize_filename(places[i], home);
		g_autofree char *host = g_build_filename(folder, HOST_FILE, NULL);

		if (g_file_test(host, G_FILE_TEST_EXISTS))
			return g_steal_pointer(&folder);
	}
	fail(err, "Python support is in neither %s/%s nor %s/%s; 'make install' puts it there",
	     home, places[0], home, places[1]);
	return NULL;
}

int python__run(struct python_job job, GError **err)
{
	g_autofree char *folder = find_support_folder(err);
	g_autofree char *path = folder ? g_build_filename(folder, HOST_FILE, NULL) : NULL;
	const char *const *version;
	python_host_entry *entry;
	void *host;

	if (!folder)
		return EXIT_FAILURE;
	/* Python's extension modules look for the interpreter's functions in the global scope. */
	host = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
	version = host ? dlsym(host, "perfsf_host_version") : NULL;
	entry = version ? dlsym(host, "perfsf_host_run") : NULL;
	if (!entry || strcmp(*version, PERFSF_VERSION)) {
		fail(err, "cannot load Python support: %s",
		     entry ? "it is of another version" : dlerror());
		return EXIT_FAILURE;
	}
	job.support_folder = folder;
	return entry(&job, err);
}

static void free_script(void *pointer)
{
	struct shipped_script *script = pointer;

	g_free(script->name);
	g_free(script->path);
	g_free(script->summary);
	g_free(script);
}

static int compare_scripts(const void *a, const void *b)
{
	return strcmp((*(struct shipped_script *const *)a)->name,
		      (*(struct shipped_script *const *)b)->name);
}

static void add_script(GPtrArray *scripts, const char *folder, const char *file)
{
	g_autofree char *path = g_build_filename(folder, file, NULL);
	g_autofree char *text = NULL;
	struct shipped_script *script;
	const char *summary;

	if (!g_str_has_suffix(file, ".py") || !g_file_get_contents(path, &text, NULL, NULL))
		return;
	summary = strstr(text, "\"\"\"") ?: "";
	summary += strspn(summary, "\"\n");
	script = g_new(struct shipped_script, 1);
	script->name = g_strndup(file, strlen(file) - strlen(".py"));
	script->path = g_steal_pointer(&path);
	script->summary = g_strndup(summary, strcspn(summary, "\"\n"));
	script->is_program = strstr(text, "\nimport perfsf");
	g_ptr_array_add(scripts, script);
}

GPtrArray *python__shipped_scripts(GError **err)
{
	g_autofree char *support = find_support_folder(err);
	g_autofree char *folder = support ? g_build_filename(support, SCRIPTS_FOLDER, NULL) : NULL;
	g_autoptr(GDir) dir = folder ? g_dir_open(folder, 0, err) : NULL;
	GPtrArray *scripts;

	if (!dir)
		return NULL;
	scripts = g_ptr_array_new_with_free_func(free_script);
	for (const char *file; (file = g_dir_read_name(dir));)
		add_script(scripts, folder, file);
	g_ptr_array_sort(scripts, compare_scripts);
	return scripts;
}

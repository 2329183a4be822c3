// SPDX-License-Identifier: GPL-2.0-only
#include "util/python/loader.h"

#include <dlfcn.h>
#include <stdlib.h>

#define HOST_FILE "script-host.so"

char *python__support_folder(GError **err)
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
	g_autofree char *folder = python__support_folder(err);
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

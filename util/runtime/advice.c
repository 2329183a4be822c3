// SPDX-License-Identifier: GPL-2.0-only
#include "util/runtime/advice.h"

#include <stdlib.h>
#include <string.h>

#include "util/runtime/walker.h"

#define USE_BPF "record as root with --unwinder bpf"
#define COPY_MORE "copy more with --call-graph sframe,65528"
#define DPKG_LISTS "/var/lib/dpkg/info"

struct code_origin object__origin(const struct object *object)
{
	if (!object)
		return (struct code_origin){};
	for_each_runtime(runtime)
		if (object->kind == OBJECT_SCRIPT && runtime->walker &&
		    !strcmp(object->path, runtime->walker->module))
			return (struct code_origin){ true, runtime };
	return (struct code_origin){ object->kind == OBJECT_JIT,
				     runtimes__first(__atomic_load_n(&object->runtimes,
								     __ATOMIC_RELAXED)) };
}

static const char *for_small_copy(struct walk_setup setup)
{
	if (setup.copy_size == MAX_STACK_COPY)
		return setup.used_bpf ? NULL : USE_BPF;
	return setup.used_bpf ? COPY_MORE : COPY_MORE ", or " USE_BPF;
}

static const char *for_generated_code(struct walk_setup setup, const struct runtime *runtime)
{
	if (!runtime)
		return "have its runtime write a jitdump with unwinding records";
	if (runtime->walker && !setup.is_live)
		return "record it with perf-sf record and its default --call-graph, which reads the running process";
	return NULL;
}

const char *advice__for_cut(enum walk_stop stop, struct walk_setup setup, struct code_origin origin)
{
	switch (stop) {
	case WALK_COPY_TOO_SMALL:
		return for_small_copy(setup);
	case WALK_UNTOUCHED_PAGE:
		return setup.used_bpf ? NULL : "a larger copy will not help; " USE_BPF;
	case WALK_OTHER_STACK:
		return setup.used_bpf ? NULL : USE_BPF;
	case WALK_NO_MAPPING:
		return "if records were lost, enlarge the rings with -m";
	case WALK_NO_FILE:
		return "restore the file, use --symfs, or read a perf-sf archive";
	case WALK_NO_RULE:
		/* A runtime's own file holds code that it generated when it was built. */
		if (origin.runtime && !origin.is_generated)
			return NULL;
		return origin.is_generated ?
			       for_generated_code(setup, origin.runtime) :
			       "build it with -fasynchronous-unwind-tables, or install its debug file";
	case WALK_BAD_RULE:
		return origin.is_generated ? NULL : "check the object with perf-sf sframe verify";
	case WALK_32_BIT:
	case WALK_UNSUPPORTED_CPU:
		return "build with frame pointers and use --call-graph fp";
	case WALK_SKID:
		return "for stacks, record without :p";
	case WALK_NO_ACCESS:
		return "record as root, or let perf-sf record start the program";
	default:
		return NULL;
	}
}

static bool lists_file(const char *list, const char *path)
{
	g_autofree char *text = NULL, *line = g_strconcat("\n", path, "\n", NULL);

	/* A package may list a file in /usr under the link that leads there. */
	return g_file_get_contents(list, &text, NULL, NULL) &&
	       (strstr(text, line) ||
		(line[strlen("/usr")] = '\n', strstr(text, line + strlen("/usr"))));
}

/* Asking dpkg itself takes longer than a report does. */
static char *debian_package_of(const char *path)
{
	g_autoptr(GDir) lists =
		g_str_has_prefix(path, "/usr/") ? g_dir_open(DPKG_LISTS, 0, NULL) : NULL;

	for (const char *name; lists && (name = g_dir_read_name(lists));) {
		g_autofree char *list = g_build_filename(DPKG_LISTS, name, NULL);

		if (g_str_has_suffix(name, ".list") && lists_file(list, path))
			return g_strndup(name,
					 MIN(strcspn(name, ":"), strlen(name) - strlen(".list")));
	}
	return NULL;
}

char *advice__for_names(const char *path, struct code_origin origin)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	const char *or_fetch = servers && *servers ? "" : ", or set DEBUGINFOD_URLS";
	g_autofree char *package = NULL;

	if (origin.is_generated)
		return g_strdup(origin.runtime ? origin.runtime->naming_remedy :
						 "have its runtime write a perf map or a jitdump");
	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return NULL;
	package = debian_package_of(path);
	if (package)
		return g_strdup_printf("install the -dbgsym or -dbg package of %s%s", package,
				       or_fetch);
	return g_strdup_printf("install its debug file or keep it unstripped%s", or_fetch);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/needed.h"

#include <dlfcn.h>
#include <elf.h>
#include <unistd.h>

#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/object/image.h"

#define MAX_NEEDED_FILES 1024
/* The kernel reads this much of a #! line. */
#define SCRIPT_HEAD_SIZE 256

static bool add_file(GPtrArray *files, const char *path)
{
	g_autofree char *real = path ? realpath(path, NULL) : NULL;

	if (real && files->len < MAX_NEEDED_FILES &&
	    !g_ptr_array_find_with_equal_func(files, real, g_str_equal, NULL))
		g_ptr_array_add(files, g_strdup(real));
	return real != NULL;
}

static void add_program(GPtrArray *files, const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);

	add_file(files, path);
}

/* The words of a #! line are the interpreter and, after env, the program that it finds. */
static void add_interpreters(GPtrArray *files, struct bytes script)
{
	g_autofree char *line =
		g_strndup((const char *)script.data, MIN(script.size, SCRIPT_HEAD_SIZE));
	char *rest;

	if (!line || !g_str_has_prefix(line, "#!"))
		return;
	line[strcspn(line, "\n")] = '\0';
	for (char *word = strtok_r(line + 2, " \t", &rest); word;
	     word = strtok_r(NULL, " \t", &rest))
		add_program(files, word);
}

/* The directories that our own loader searches: LD_LIBRARY_PATH and those of the system. */
static char *default_library_path(void)
{
	void *self = dlopen(NULL, RTLD_LAZY);
	GString *path = g_string_new("/usr/local/lib");
	g_autofree Dl_serinfo *info = NULL;
	Dl_serinfo size;

	if (self && !dlinfo(self, RTLD_DI_SERINFOSIZE, &size)) {
		info = g_malloc(size.dls_size);
		*info = size;
		for (u32 i = dlinfo(self, RTLD_DI_SERINFO, info) ? 0 : info->dls_cnt; i--;)
			g_string_prepend(g_string_prepend_c(path, ':'),
					 info->dls_serpath[i].dls_name);
	}
	return g_string_free(path, FALSE);
}

/* The value of the next entry with @tag. */
static bool next_dynamic(struct cursor *entries, u64 tag, u64 *value)
{
	while (cursor__left(entries)) {
		u64 found = cursor__u64(entries);

		*value = cursor__u64(entries);
		if (found == tag || found == DT_NULL)
			return found == tag;
	}
	return false;
}

static const char *string_at(struct bytes strings, u64 offset)
{
	bool ends =
		offset < strings.size && memchr(strings.data + offset, 0, strings.size - offset);

	return ends ? (const char *)strings.data + offset : "";
}

static char **library_directories(const struct image *image, struct cursor entries,
				  struct bytes strings, const char *defaults)
{
	g_autoptr(GString) path = g_string_new(defaults);
	g_autofree char *origin = g_path_get_dirname(image->path);
	struct cursor again = entries;
	u64 name;

	if (next_dynamic(&entries, DT_RUNPATH, &name) || next_dynamic(&again, DT_RPATH, &name))
		g_string_prepend(g_string_prepend_c(path, ':'), string_at(strings, name));
	g_string_replace(path, "${ORIGIN}", origin, 0);
	g_string_replace(path, "$ORIGIN", origin, 0);
	return g_strsplit(path->str, ":", 0);
}

static void add_library(GPtrArray *files, const char *name, char **directories)
{
	if (strchr(name, '/')) {
		add_file(files, name);
		return;
	}
	for (; *directories; directories++) {
		g_autofree char *path = g_build_filename(*directories, name, NULL);

		if (add_file(files, path))
			return;
	}
}

static void add_libraries(GPtrArray *files, const struct image *image, const char *defaults)
{
	const struct segment *loader = image__segment(image, PT_INTERP);
	const struct segment *dynamic = image__segment(image, PT_DYNAMIC);
	g_auto(GStrv) directories = NULL;
	struct cursor entries, search;
	struct bytes strings;
	u64 value;

	if (loader)
		add_file(files, string_at(loader->bytes, 0));
	if (!dynamic || !image->is_64_bit)
		return;
	entries = search = cursor__make(dynamic->bytes.data, dynamic->bytes.size, image->swap);
	if (!next_dynamic(&search, DT_STRTAB, &value))
		return;
	strings = image__bytes_at(image, value);
	directories = library_directories(image, entries, strings, defaults);
	while (next_dynamic(&entries, DT_NEEDED, &value))
		add_library(files, string_at(strings, value), directories);
}

GPtrArray *program__needed_files(const char *program)
{
	GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *defaults = default_library_path();

	add_program(files, program);
	for (u32 i = 0; i < files->len; i++) {
		AUTO(image) *image = NULL;
		struct bytes file;

		if (!file__map(files->pdata[i], &file, NULL))
			continue;
		add_interpreters(files, file);
		image = image__new(files->pdata[i], file, IMAGE_MAPPED, NULL);
		if (image)
			add_libraries(files, image, defaults);
	}
	return files;
}

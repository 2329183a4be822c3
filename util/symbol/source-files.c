// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/source-files.h"

#include <string.h>

struct source_files {
	const char *const *prefix_maps;
	const char *symfs;
	GHashTable *by_path;
};

static void free_file(void *item)
{
	struct source_file *file = item;

	if (file->text)
		source_text__free(file->text);
	g_free(file->path);
	g_free(file);
}

struct source_files *source_files__new(const char *const *prefix_maps, const char *symfs)
{
	struct source_files *files = g_new(struct source_files, 1);

	*files = (struct source_files){ prefix_maps, symfs,
					g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							      free_file) };
	return files;
}

void source_files__free(struct source_files *files)
{
	if (files)
		g_hash_table_unref(files->by_path);
	g_free(files);
}

static bool try_file(struct source_file *file, const char *directory, const char *rest)
{
	g_autofree char *path = g_build_filename(directory, rest, NULL);

	file->text = source_text__open(path, NULL);
	if (file->text)
		file->path = g_steal_pointer(&path);
	return file->text;
}

/* OLD matches whole components: /src is no prefix of /srcs/a.c. */
static bool try_map(struct source_file *file, const char *map, const char *path)
{
	size_t length = strcspn(map, "=");

	return map[length] && !strncmp(path, map, length) &&
	       (!length || map[length - 1] == '/' || !path[length] || path[length] == '/') &&
	       try_file(file, map[length + 1] ? map + length + 1 : ".", path + length);
}

static void find_file(const struct source_files *files, struct source_file *file, const char *path)
{
	for (const char *const *map = files->prefix_maps; map && *map; map++)
		if (try_map(file, *map, path))
			return;
	if (!files->symfs || !try_file(file, files->symfs, path))
		try_file(file, "", path);
}

const struct source_file *source_files__get(struct source_files *files, const char *path)
{
	struct source_file *file = g_hash_table_lookup(files->by_path, path);

	if (!file) {
		file = g_new0(struct source_file, 1);
		find_file(files, file, path);
		g_hash_table_insert(files->by_path, g_strdup(path), file);
	}
	return file;
}

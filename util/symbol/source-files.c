// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/source-files.h"

#include "util/base/intern.h"

struct known_source_file {
	/* This points into source_files.paths, so equal paths are equal pointers. */
	const char *path;

	struct source_file *file;
};

struct source_files {
	const char *const *prefix_maps;
	const char *symfs;
	struct string_pool paths;
	INTERN(struct known_source_file) known;
	struct arena arena;
};

struct source_files *source_files__new(const char *const *prefix_maps, const char *symfs)
{
	struct source_files *files = g_new(struct source_files, 1);

	*files = (struct source_files){ prefix_maps, symfs };
	return files;
}

void source_files__free(struct source_files *files)
{
	if (!files)
		return;
	vec__for_each(known, &files->known) {
		if (known->file && known->file->text) {
			source_text__free(known->file->text);
			g_free(known->file->path);
		}
	}
	intern__release(&files->known);
	string_pool__release(&files->paths);
	arena__release(&files->arena);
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

/* OLD must match whole path components, so /src is not a prefix of /srcs/a.c. */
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
	static const struct source_file not_found;
	struct known_source_file *known, key = { string_pool__add(&files->paths, path, SIZE_MAX) };
	u32 id = key.path ? intern_by(&files->known, file, &key) : NO_ID;

	if (id == NO_ID)
		return &not_found;
	known = &files->known.at[id];
	if (!known->file && (known->file = arena__alloc(&files->arena, sizeof(*known->file))))
		find_file(files, known->file, path);
	return known->file ?: &not_found;
}

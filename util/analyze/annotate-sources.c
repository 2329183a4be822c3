// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/annotate-sources.h"

#include <unistd.h>

#include "util/base/file.h"
#include "util/base/limits.h"
#include "util/base/text.h"
#include "util/symbol/scan.h"

#define TAB_WIDTH 8

struct source_files {
	const char *const *prefix_maps;
	const char *symfs;
	GHashTable *by_path;
};

static void free_file(void *item)
{
	struct source_file *file = item;

	file__unmap(&file->text);
	vec__release(&file->line_starts);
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

static void index_lines(struct source_file *file)
{
	struct cursor text = scan__start(file->text);

	while (cursor__left(&text) && vec__push(&file->line_starts, text.at - file->text.data))
		scan__line(&text);
}

static bool try_file(struct source_file *file, const char *directory, const char *rest)
{
	g_autofree char *path = g_build_filename(directory, rest, NULL);
	struct stat status;
	int fd = file__open_regular(path, &status, NULL);

	if (fd < 0)
		return false;
	if (file__map_fd(fd, path, &file->text, NULL)) {
		file->path = g_steal_pointer(&path);
		file->modified = status.st_mtim.tv_sec * NSEC_PER_SEC + status.st_mtim.tv_nsec;
		index_lines(file);
	}
	close(fd);
	return file->path;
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

void source_file__append_line(const struct source_file *file, u32 line, GString *out)
{
	struct cursor rest = cursor__make(file->text.data, file->text.size, false), text;
	g_autoptr(GString) expanded = NULL;
	size_t column = 0;

	if (!line || line > file->line_starts.nr)
		return;
	cursor__take(&rest, file->line_starts.at[line - 1]);
	text = scan__line(&rest);
	expanded = g_string_new(NULL);
	while (cursor__left(&text) && expanded->len < MAX_NAME_LENGTH) {
		u8 byte = cursor__u8(&text);

		do {
			g_string_append_c(expanded, byte == '\t' ? ' ' : byte);
			/* A byte that continues a character takes no column. */
			column += (byte & 0xc0) != 0x80;
		} while (byte == '\t' && column % TAB_WIDTH);
	}
	text__append_printable(out, expanded->str);
}

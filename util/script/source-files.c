// SPDX-License-Identifier: GPL-2.0-only
#include "util/script/source-files.h"

#include <string.h>

#include "util/base/file.h"
#include "util/base/vec.h"

struct source_file {
	struct bytes text;
	VEC(struct bytes) lines;
};

static void free_file(void *pointer)
{
	struct source_file *file = pointer;

	file__unmap(&file->text);
	vec__release(&file->lines);
	g_free(file);
}

static struct source_file *load_file(const char *path)
{
	struct source_file *file = g_new0(struct source_file, 1);

	if (!file__map(path, &file->text, NULL))
		return file;
	for (size_t at = 0; at < file->text.size;) {
		struct bytes line = { file->text.data + at, file->text.size - at };
		const u8 *end = memchr(line.data, '\n', line.size);

		line.size = end ? (size_t)(end - line.data) : line.size;
		at += line.size + 1;
		line.size -= line.size && line.data[line.size - 1] == '\r';
		if (!vec__push(&file->lines, line))
			break;
	}
	return file;
}

struct bytes source_files__line(struct source_files *files, const char *path, u32 line)
{
	struct source_file *file;

	if (!files->by_path)
		files->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file);
	file = g_hash_table_lookup(files->by_path, path);
	if (!file) {
		file = load_file(path);
		g_hash_table_insert(files->by_path, g_strdup(path), file);
	}
	return line && line <= file->lines.nr ? file->lines.at[line - 1] : (struct bytes){};
}

void source_files__release(struct source_files *files)
{
	g_clear_pointer(&files->by_path, g_hash_table_unref);
}

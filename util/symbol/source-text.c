// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/source-text.h"

#include <string.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/limits.h"
#include "util/base/scan.h"
#include "util/base/text.h"

#define TAB_WIDTH 8

static bool index_lines(struct source_text *source, GError **err)
{
	for (struct cursor text = scan__start(source->bytes); cursor__left(&text);
	     scan__line(&text))
		if (!vec__push(&source->lines, text.at - source->bytes.data))
			return fail_memory(err);
	return true;
}

struct source_text *source_text__open(const char *path, GError **err)
{
	AUTO(source_text) *source = g_new0(struct source_text, 1);
	struct stat status;
	int fd = file__open_regular(path, &status, err);
	bool mapped;

	if (fd < 0)
		return NULL;
	mapped = file__map_fd(fd, path, &source->bytes, err);
	close(fd);
	source->modified = nanoseconds(status.st_mtim);
	return mapped && index_lines(source, err) ? g_steal_pointer(&source) : NULL;
}

void source_text__free(struct source_text *source)
{
	file__unmap(&source->bytes);
	vec__release(&source->lines);
	g_free(source);
}

struct bytes source_text__bytes(const struct source_text *source, u32 line)
{
	struct bytes text;

	if (!line || line > source->lines.nr)
		return (struct bytes){};
	text.data = source->bytes.data + source->lines.at[line - 1];
	text.size = (line < source->lines.nr ? source->lines.at[line] : source->bytes.size) -
		    source->lines.at[line - 1];
	text.size -= text.size && text.data[text.size - 1] == '\n';
	text.size -= text.size && text.data[text.size - 1] == '\r';
	return text;
}

char *source_text__line(const struct source_text *source, u32 line)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct bytes bytes = source_text__bytes(source, line);

	for (size_t at = 0; at < bytes.size && text->len < MAX_NAME_LENGTH; at++) {
		char c = (char)bytes.data[at];

		do
			g_string_append_c(text, c == '\t' ? ' ' : c);
		while (c == '\t' && text->len % TAB_WIDTH);
	}
	return text__printable(g_strchomp(text->str));
}

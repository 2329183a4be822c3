// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/callgrind-lines.h"

#include <string.h>

#include "util/base/limits.h"

#define CHUNK_SIZE (128 << 10)
#define GZIP_WINDOW (16 + MAX_WBITS)

bool is_gzip(struct bytes head)
{
	return head.size >= 2 && head.data[0] == 0x1f && head.data[1] == 0x8b;
}

static ssize_t read_source(struct line_reader *reader, void *into, GError **err)
{
	ssize_t size = source__read(reader->source, into, CHUNK_SIZE, err);

	if (size <= 0)
		return size;
	source__release(reader->source, reader->source_size, reader->source_size + size);
	reader->source_size += size;
	diag__progress(reader->diag, "Reading", reader->source_size, reader->source->all.size);
	return size;
}

/* A gzip file may be several members, one after another. */
static bool inflate_input(struct line_reader *reader, GError **err)
{
	int status = inflate(&reader->gzip, Z_NO_FLUSH);

	reader->in_member = status != Z_STREAM_END;
	if (status == Z_STREAM_END)
		status = inflateReset(&reader->gzip);
	if (status != Z_OK && status != Z_BUF_ERROR)
		return fail(err, "damaged gzip data: %s", reader->gzip.msg ?: zError(status));
	if (reader->text_size > COMPRESSION_ALLOWANCE + reader->source_size * MAX_COMPRESSION_RATIO)
		return fail(err, "the gzip data expands more than %d times", MAX_COMPRESSION_RATIO);
	return true;
}

static ssize_t read_gzip(struct line_reader *reader, void *into, GError **err)
{
	z_stream *gzip = &reader->gzip;

	gzip->next_out = into;
	gzip->avail_out = CHUNK_SIZE;
	while (gzip->avail_out) {
		if (!gzip->avail_in) {
			ssize_t size = read_source(reader, reader->compressed, err);

			if (size < 0)
				return -1;
			gzip->next_in = reader->compressed;
			gzip->avail_in = size;
		}
		if (!gzip->avail_in && !reader->in_member)
			break;

		bool drained = !gzip->avail_in;

		if (!inflate_input(reader, err))
			return -1;
		if (drained)
			break;
	}
	reader->cut = reader->in_member && gzip->avail_out == CHUNK_SIZE;
	return CHUNK_SIZE - gzip->avail_out;
}

static bool refill(struct line_reader *reader, GError **err)
{
	size_t kept = reader->end - reader->next;
	ssize_t size;

	if (kept > MAX_NAME_LENGTH)
		return fail(err, "line %" PRIu64 " is longer than %d bytes", reader->number + 1,
			    MAX_NAME_LENGTH);
	reader->next = memmove(reader->buffer, reader->next, kept);
	reader->end = reader->next + kept;
	size = (reader->compressed ? read_gzip : read_source)(reader, reader->end, err);
	if (size < 0)
		return false;
	reader->has_nul |= memchr(reader->end, 0, size) != NULL;
	reader->end += size;
	reader->text_size += size;
	reader->at_end = !size;
	return true;
}

struct line_reader *line_reader__new(struct source *source, struct diag *diag, GError **err)
{
	AUTO(line_reader) *reader = g_new0(struct line_reader, 1);

	reader->source = source;
	reader->diag = diag;
	reader->buffer = reader->next = reader->end = g_malloc(MAX_NAME_LENGTH + CHUNK_SIZE + 1);
	if (is_gzip(source->head)) {
		if (inflateInit2(&reader->gzip, GZIP_WINDOW) != Z_OK) {
			fail_memory(err);
			return NULL;
		}
		reader->compressed = g_malloc(CHUNK_SIZE);
	}
	return refill(reader, err) ? g_steal_pointer(&reader) : NULL;
}

void line_reader__free(struct line_reader *reader)
{
	diag__progress_end(reader->diag);
	if (reader->compressed)
		inflateEnd(&reader->gzip);
	g_free(reader->compressed);
	g_free(reader->buffer);
	g_free(reader);
}

struct bytes line_reader__head(const struct line_reader *reader)
{
	return (struct bytes){ (const u8 *)reader->next, reader->end - reader->next };
}

bool line_reader__next(struct line_reader *reader, char **line, GError **err)
{
	char *end;

	while (unlikely(!(end = memchr(reader->next, '\n', reader->end - reader->next))) &&
	       !reader->at_end)
		if (!refill(reader, err))
			return false;
	*line = reader->next < reader->end ? reader->next : NULL;
	if (unlikely(!*line))
		return true;
	reader->number++;
	reader->unterminated = !end;
	reader->next = end ? end + 1 : reader->end;
	end = end ?: reader->end;
	/*
	 * A crash can leave zeros at the end of a file. Those are allowed, and end the last line.
	 */
	if (unlikely(reader->has_nul) && !reader->unterminated && memchr(*line, 0, end - *line))
		return fail(err, "line %" PRIu64 ": a NUL byte", reader->number);
	while (end > *line && (end[-1] == ' ' || end[-1] == '\r' || end[-1] == '\t'))
		end--;
	*end = '\0';
	return true;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/base64.h"

#include "util/base/types.h"

#define BYTES_AT_ONCE 3072

struct base64_stream {
	FILE *out;
	int state;
	int saved;
};

static ssize_t write_base64(void *cookie, const char *data, size_t size)
{
	struct base64_stream *stream = cookie;
	char text[2 * BYTES_AT_ONCE];

	for (size_t done = 0; done < size; done += BYTES_AT_ONCE) {
		size_t length = g_base64_encode_step((const u8 *)data + done,
						     MIN(size - done, BYTES_AT_ONCE), FALSE, text,
						     &stream->state, &stream->saved);

		fwrite(text, 1, length, stream->out);
	}
	return size;
}

static int close_base64(void *cookie)
{
	struct base64_stream *stream = cookie;
	char text[8];

	fwrite(text, 1, g_base64_encode_close(FALSE, text, &stream->state, &stream->saved),
	       stream->out);
	g_free(stream);
	return 0;
}

FILE *base64__open(FILE *out)
{
	const cookie_io_functions_t functions = { .write = write_base64, .close = close_base64 };
	struct base64_stream *stream = g_new0(struct base64_stream, 1);
	FILE *file = fopencookie(stream, "w", functions);

	stream->out = out;
	if (!file)
		g_free(stream);
	return file;
}

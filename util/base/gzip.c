// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "util/base/types.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
/* Higher levels take several times as long, and save little. */
#define GZIP_LEVEL 3

struct gzip {
	z_stream stream;
	FILE *out;
};

static void compress_pending(struct gzip *gzip, int flush)
{
	u8 buffer[1 << 14];

	do {
		gzip->stream.next_out = buffer;
		gzip->stream.avail_out = sizeof(buffer);
		deflate(&gzip->stream, flush);
		fwrite(buffer, 1, sizeof(buffer) - gzip->stream.avail_out, gzip->out);
	} while (!gzip->stream.avail_out);
}

static ssize_t write_gzip(void *cookie, const char *data, size_t size)
{
	struct gzip *gzip = cookie;

	size = MIN(size, INT32_MAX);
	gzip->stream.next_in = (const u8 *)data;
	gzip->stream.avail_in = size;
	compress_pending(gzip, Z_NO_FLUSH);
	return size;
}

static int close_gzip(void *cookie)
{
	struct gzip *gzip = cookie;

	compress_pending(gzip, Z_FINISH);
	deflateEnd(&gzip->stream);
	g_free(gzip);
	return 0;
}

FILE *gzip__open(FILE *out)
{
	struct gzip *gzip = g_new0(struct gzip, 1);
	FILE *file = NULL;

	gzip->out = out;
	if (deflateInit2(&gzip->stream, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) == Z_OK)
		file = fopencookie(
			gzip, "w",
			(cookie_io_functions_t){ .write = write_gzip, .close = close_gzip });
	if (!file) {
		deflateEnd(&gzip->stream);
		g_free(gzip);
	}
	return file;
}

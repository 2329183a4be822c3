// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/decompress.h"

#include <libdeflate.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>

#include "util/base/huge-pages.h"
#include "util/base/limits.h"

/* The largest preset needs 65 MiB. */
#define MAX_XZ_MEMORY (256 << 20)

static u8 *allocate(struct bytes compressed, u64 size)
{
	if (!size || size > COMPRESSION_ALLOWANCE + (u64)compressed.size * MAX_COMPRESSION_RATIO)
		return NULL;
	return huge_pages__alloc(size);
}

static struct bytes finish(u8 *data, size_t size, bool complete)
{
	if (complete)
		return (struct bytes){ data, size };
	free(data);
	return (struct bytes){};
}

struct bytes decompress__zlib(struct bytes compressed, u64 size)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	u8 *data = allocate(compressed, size);
	bool complete = inflater && data &&
			libdeflate_zlib_decompress(inflater, compressed.data, compressed.size, data,
						   size, NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return finish(data, size, complete);
}

struct bytes decompress__zstd(struct bytes compressed, u64 size)
{
	u8 *data = allocate(compressed, size);

	return finish(data, size,
		      data && ZSTD_decompress(data, size, compressed.data, compressed.size) ==
				      size);
}

struct bytes decompress__xz(struct bytes compressed)
{
	for (u64 capacity = (u64)compressed.size * 16;; capacity *= 4) {
		u8 *data = allocate(compressed, capacity);
		u64 memory = MAX_XZ_MEMORY;
		size_t read = 0, size = 0;
		lzma_ret result = LZMA_MEM_ERROR;

		if (data)
			result = lzma_stream_buffer_decode(&memory, 0, NULL, compressed.data, &read,
							   compressed.size, data, &size, capacity);
		if (result != LZMA_BUF_ERROR)
			return finish(data, size, result == LZMA_OK);
		free(data);
	}
}

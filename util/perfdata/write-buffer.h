/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Bytes that are waiting to be written. If memory runs out, the buffer stops growing and is marked
 * as failed, so the caller needs to check only once, before it writes.
 */
#ifndef PERFSF_PERFDATA_WRITE_BUFFER_H
#define PERFSF_PERFDATA_WRITE_BUFFER_H

#include <string.h>

#include "util/base/vec.h"

/* A VEC of bytes. Zeroed is empty. */
struct write_buffer {
	u8 *at;
	u32 nr, capacity;
	bool failed;
};

static inline void write_buffer__release(struct write_buffer *out)
{
	vec__release(out);
}

#define AUTO_WRITE_BUFFER __attribute__((cleanup(write_buffer__release))) struct write_buffer

static inline void write_buffer__put(struct write_buffer *out, const void *data, size_t size)
{
	out->failed = out->failed || !vec__reserve(out, (u64)out->nr + size);
	if (out->failed || !size)
		return;
	memcpy(out->at + out->nr, data, size);
	out->nr += size;
}

#define write_buffer__put_value(out, type, ...)                                                    \
	write_buffer__put(out, &(type){ __VA_ARGS__ }, sizeof(type))

static inline void write_buffer__append(struct write_buffer *out, const struct write_buffer *from)
{
	out->failed |= from->failed;
	write_buffer__put(out, from->at, from->nr);
}

/* Adds zeros until the bytes from @start on are a multiple of 8. */
static inline void write_buffer__pad(struct write_buffer *out, size_t start)
{
	write_buffer__put(out, &(u64){ 0 }, (start - out->nr) % sizeof(u64));
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads untrusted bytes with bounds checks. A read past the end gives zeros and sets @overrun,
 * which stays set. So a caller can read a whole structure and check once.
 */
#ifndef PERFSF_BASE_CURSOR_H
#define PERFSF_BASE_CURSOR_H

#include <string.h>

#include "util/base/types.h"

struct cursor {
	const u8 *at;
	const u8 *end;
	/* The data's byte order is not the host's. */
	bool swap;
	bool overrun;
};

static inline struct cursor cursor__make(const void *data, size_t size, bool swap)
{
	const u8 *start = data || size ? data : (const void *)"";

	return (struct cursor){ .at = start, .end = start + size, .swap = swap };
}

static inline size_t cursor__left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

/* Consumes and returns the next @size bytes, or returns NULL if there are fewer. */
static inline const void *cursor__take(struct cursor *cursor, u64 size)
{
	const u8 *start = cursor->at;

	if (unlikely(size > cursor__left(cursor))) {
		cursor->at = cursor->end;
		cursor->overrun = true;
		return NULL;
	}
	cursor->at += size;
	return start;
}

static inline const void *cursor__take_array(struct cursor *cursor, u64 count, size_t item_size)
{
	u64 size;

	return cursor__take(cursor,
			    __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* Consumes the next @size bytes, and returns a cursor over them. */
static inline struct cursor cursor__split(struct cursor *cursor, u64 size)
{
	const void *start = cursor__take(cursor, size);
	struct cursor part = cursor__make(start, start ? size : 0, cursor->swap);

	part.overrun = !start;
	return part;
}

static inline u8 cursor__u8(struct cursor *cursor)
{
	const u8 *byte = cursor__take(cursor, 1);

	return byte ? *byte : 0;
}

#define DEFINE_CURSOR_READ(bits)                                                                   \
	static inline u##bits cursor__u##bits(struct cursor *cursor)                               \
	{                                                                                          \
		const void *bytes = cursor__take(cursor, sizeof(u##bits));                         \
		u##bits value = 0;                                                                 \
                                                                                                   \
		if (bytes)                                                                         \
			memcpy(&value, bytes, sizeof(value));                                      \
		return cursor->swap ? __builtin_bswap##bits(value) : value;                        \
	}
DEFINE_CURSOR_READ(16)
DEFINE_CURSOR_READ(32)
DEFINE_CURSOR_READ(64)

/* A number of more than ten bytes counts as an overrun. */
static inline u64 cursor__leb128(struct cursor *cursor, bool is_signed)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		u8 byte = cursor__u8(cursor);

		value |= (u64)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift + 7 < 64)
			value |= UINT64_MAX << (shift + 7);
		return value;
	}
	cursor->overrun = true;
	return 0;
}

static inline u64 cursor__uleb128(struct cursor *cursor)
{
	return cursor__leb128(cursor, false);
}

static inline s64 cursor__sleb128(struct cursor *cursor)
{
	return cursor__leb128(cursor, true);
}

/* Reads a NUL-terminated string. Returns "" on an overrun. */
static inline const char *cursor__string(struct cursor *cursor)
{
	size_t length = cursor->at ? strnlen((const char *)cursor->at, cursor__left(cursor)) : 0;
	const char *text = cursor__take(cursor, length + 1);

	return text ? text : "";
}

#endif

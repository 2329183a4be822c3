/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_BASE_TYPES_H
#define PERFSF_BASE_TYPES_H

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

#define ARRAY_SIZE(array) G_N_ELEMENTS(array)
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define __printf(format, first) G_GNUC_PRINTF(format, first)

#define HOST_BIG_ENDIAN (G_BYTE_ORDER == G_BIG_ENDIAN)
#define CACHE_LINE 64
#define NSEC_PER_SEC UINT64_C(1000000000)

/* Without the empty asm, GCC drops each call of a function that does nothing but prefetch. */
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

/* Gives -1, 0 or 1, as a comparison function needs. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Lets `AUTO(name) *p = ...` call name__free(p) when p leaves scope. */
#define DEFINE_AUTO(name)                                                                          \
	static inline void name##__auto_free(struct name **object)                                 \
	{                                                                                          \
		if (*object)                                                                       \
			name##__free(*object);                                                     \
	}
#define AUTO(name) __attribute__((cleanup(name##__auto_free), unused)) struct name

/* A range of bytes. The struct does not own them. */
struct bytes {
	const u8 *data;
	size_t size;
};

#endif

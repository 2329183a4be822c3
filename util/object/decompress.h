/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decompresses sections. The caller frees the result with free(). It is empty if the input is
 * damaged or expands too far.
 */
#ifndef PERFSF_OBJECT_DECOMPRESS_H
#define PERFSF_OBJECT_DECOMPRESS_H

#include "util/base/types.h"

struct bytes decompress__zlib(struct bytes compressed, u64 size);
struct bytes decompress__zstd(struct bytes compressed, u64 size);
struct bytes decompress__xz(struct bytes compressed);

#endif

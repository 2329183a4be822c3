/* SPDX-License-Identifier: GPL-2.0-only */
/* Compressed sections. Results are for free(), and empty for damaged or outsized input. */
#ifndef PERFSF_OBJECT_DECOMPRESS_H
#define PERFSF_OBJECT_DECOMPRESS_H

#include "util/base/types.h"

struct bytes decompress__zlib(struct bytes compressed, u64 size);
struct bytes decompress__zstd(struct bytes compressed, u64 size);
struct bytes decompress__xz(struct bytes compressed);

#endif

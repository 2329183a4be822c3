/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes an ELF file of one generated function, for tools that read no jitdump. */
#ifndef PERFSF_INJECT_JIT_IMAGE_H
#define PERFSF_INJECT_JIT_IMAGE_H

#include "util/sample/place.h"

/* The code lies at this offset in the file, and at this address. */
#define JIT_IMAGE_CODE 0x80

struct jit_image {
	struct symbolizer *symbolizer;
	/* Its jit_function is the function, which was there at @time. */
	struct place place;
	u64 time;
	struct bytes code;
	u16 machine;
	struct build_id id;
};

/* The file is in the host's byte order, and has the code, its symbol and its lines. */
GByteArray *jit_image__build(const struct jit_image *image);

#endif

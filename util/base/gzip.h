/* SPDX-License-Identifier: GPL-2.0-only */
/* Compresses into a FILE, which zlib's own gz functions cannot do. */
#ifndef PERFSF_BASE_GZIP_H
#define PERFSF_BASE_GZIP_H

#include <stdio.h>

/*
 * Returns a stream whose bytes reach @out compressed, the last at fclose(), or NULL without memory.
 */
FILE *gzip__open(FILE *out);

#endif

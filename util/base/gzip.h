/* SPDX-License-Identifier: GPL-2.0-only */
/* Compressing into a FILE, which zlib's own gz functions cannot do. */
#ifndef PERFSF_BASE_GZIP_H
#define PERFSF_BASE_GZIP_H

#include <stdio.h>

/* What is written to the result reaches @out gzipped, by fclose(). NULL when memory runs out. */
FILE *gzip__open(FILE *out);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Encodes a stream in base64 as it is written. */
#ifndef PERFSF_BASE_BASE64_H
#define PERFSF_BASE_BASE64_H

#include <stdio.h>

/* Returns a stream whose bytes reach @out encoded, the last at fclose(), or NULL without memory. */
FILE *base64__open(FILE *out);

#endif

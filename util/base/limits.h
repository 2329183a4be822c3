/* SPDX-License-Identifier: GPL-2.0-only */
/* Bounds on untrusted input that several readers share. Documentation/limits.md lists them. */
#ifndef PERFSF_BASE_LIMITS_H
#define PERFSF_BASE_LIMITS_H

/* Bytes in a name, a path or a line of text. */
#define MAX_NAME_LENGTH (1 << 20)
/* Decompressed bytes for each compressed byte, once past the allowance. */
#define MAX_COMPRESSION_RATIO 4096
#define COMPRESSION_ALLOWANCE (64 << 20)

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Bounds on untrusted input that several readers share. Documentation/limits.md lists them. */
#ifndef PERFSF_BASE_LIMITS_H
#define PERFSF_BASE_LIMITS_H

/* Frames in one stack. A perf.data record cannot hold more than 8,191. */
#define MAX_STACK_DEPTH 8000
/* Bytes in a name, a path or a line of text. */
#define MAX_NAME_LENGTH (1 << 20)
/* Events or metrics in one profile. */
#define MAX_EVENTS 4096
/* Decompressed bytes for each compressed byte, once past the allowance. */
#define MAX_COMPRESSION_RATIO 4096
#define COMPRESSION_ALLOWANCE (64 << 20)

#endif

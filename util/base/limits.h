/* SPDX-License-Identifier: GPL-2.0-only */
/* Several readers share these bounds on untrusted input. Documentation/limits.md lists them. */
#ifndef PERFSF_BASE_LIMITS_H
#define PERFSF_BASE_LIMITS_H

/* The most bytes in a name, a path or a line of text. */
#define MAX_NAME_LENGTH (1 << 20)
/* Beyond the allowance, each compressed byte may expand to this many bytes. */
#define MAX_COMPRESSION_RATIO 4096
#define COMPRESSION_ALLOWANCE (64 << 20)

#endif

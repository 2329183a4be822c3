/* SPDX-License-Identifier: GPL-2.0-only */
/* The in-kernel unwinder's tables on disk. The cache only saves time, so nothing here fails. */
#ifndef PERFSF_BPF_CACHE_H
#define PERFSF_BPF_CACHE_H

#include "util/bpf/file.h"
#include "util/bpf/rows.h"

/* The cache's directory; -1 where it cannot be made, or another user could write to it. */
int bpf_cache__open(void);

/*
 * The entry for a file; NULL if it has no build-id. That alone will not do: stripping a file or
 * adding SFrame to it keeps the id, anybody can link a program with the id of another, and another
 * build of perf-sf may choose other rules. Free it with g_free().
 */
char *bpf_cache__name(const struct keyed_file *file);

/* False, with @rows left empty, where the entry is absent, damaged or not to be trusted. */
bool bpf_cache__read(int cache, const char *name, struct bpf_rows *rows);
/* Also removes the oldest entries of a cache that has grown too large. */
void bpf_cache__write(int cache, const char *name, const struct bpf_rows *rows);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps the BPF unwinder's tables on disk. The cache only saves time, so it reports no errors. */
#ifndef PERFSF_BPF_CACHE_H
#define PERFSF_BPF_CACHE_H

#include "util/bpf/file.h"
#include "util/bpf/rows.h"

/* Opens the cache's directory. -1 if it cannot be made, or if another user could write to it. */
int bpf_cache__open(void);

/*
 * The name of a file's entry, or NULL if the file has no build-id. Free it with g_free().
 *
 * The build-id alone is not enough for a name. Stripping a file or adding SFrame to it keeps the
 * id, anybody can link a program with the id of another, and another build of perf-sf may choose
 * other rules.
 */
char *bpf_cache__name(const struct keyed_file *file);

/* Returns false and leaves @rows empty if the entry is absent, damaged or not to be trusted. */
bool bpf_cache__read(int cache, const char *name, struct bpf_rows *rows);
/* Writes an entry, and removes the oldest ones if the cache has grown too large. */
void bpf_cache__write(int cache, const char *name, const struct bpf_rows *rows);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps tables and types for BPF on disk. The cache only saves time, so it reports no errors. */
#ifndef PERFSF_BPF_CACHE_H
#define PERFSF_BPF_CACHE_H

#include "util/bpf/file.h"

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

/* Returns false if the entry is absent, damaged or not to be trusted. */
bool bpf_cache__map(int cache, const char *name, struct bytes *content);
void bpf_cache__unmap(struct bytes content);
/* Writes an entry, and removes the oldest ones if the cache has grown too large. */
void bpf_cache__write(int cache, const char *name, struct bytes content);

#endif

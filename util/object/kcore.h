/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_OBJECT_KCORE_H
#define PERFSF_OBJECT_KCORE_H

#include "util/object/cache-entries.h"

/*
 * Stores the symbols of the kernel whose memory @path shows, and a copy of its code and that of its
 * modules, from which perf annotates. The files kallsyms and modules must lie beside @path. Returns
 * the copy's directory, or NULL. Unless @force is set, a copy of the same code is not made again.
 */
char *cache__store_kcore(struct cache *cache, const char *path, bool force, GError **err);

#endif

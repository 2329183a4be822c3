/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Caches the few of the kernel's types that the program reads. libbpf would parse all of them at
 * each start, and go through them once for each of ours, which is half the time that loading takes.
 */
#ifndef PERFSF_BPF_BTF_CACHE_H
#define PERFSF_BPF_BTF_CACHE_H

#include "util/base/types.h"

/*
 * Returns a descriptor of BTF with the kernel's versions of the structures and enums that the BPF
 * object in @program has, or -1. @cache is from bpf_cache__open().
 */
int btf_cache__open(int cache, struct bytes program);

#endif

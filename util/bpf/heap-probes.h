/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows the allocators of processes that cannot have hooks preloaded, with uprobes. */
#ifndef PERFSF_BPF_HEAP_PROBES_H
#define PERFSF_BPF_HEAP_PROBES_H

#include "util/heap/preload.h"

struct heap_probes;

struct heap_probes *heap_probes__new(u64 interval, GError **err);
void heap_probes__free(struct heap_probes *probes);
DEFINE_AUTO(heap_probes)

/* This is shared with the BPF program. */
struct heap_probe_state *heap_probes__state(const struct heap_probes *probes);
/*
 * Probes the allocator in the file at @path, which @pid runs or is about to. Fails if it has none.
 */
bool heap_probes__add_program(struct heap_probes *probes, pid_t pid, const char *path,
			      GError **err);
/* Does the same for all the files that a running process has mapped. */
bool heap_probes__add_process(struct heap_probes *probes, pid_t pid, GError **err);
void heap_probes__drain(struct heap_probes *probes, heap_record_sink *sink, void *context);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads the embedded BPF object. Only descriptors refer to it, so it is freed when we exit. */
#ifndef PERFSF_BPF_PROGRAM_H
#define PERFSF_BPF_PROGRAM_H

#include "util/base/error.h"
#include "util/bpf/kernel/shared.h"

/*
 * Opens an embedded object. Unless @types is NULL, it is the path of BTF to take for the kernel's.
 * Returns NULL, with errno set, on failure.
 */
struct bpf_object *bpf_code__open(const u8 *start, const u8 *end, const char *types);
/* Says why an object could not be loaded, by errno. Returns false. */
bool bpf_code__explain_refusal(GError **err);

struct bpf_needs {
	u32 nr_events;
	/* These add the programs for probes, and for wake-ups, whose event must be the last. */
	bool for_probes, for_wakes;
	bool no_scripts;
};

struct bpf_code {
	struct bpf_object *object;
	/* As in struct machine_facts. */
	u32 nr_cpus, first_wake_output;
	/* The key of perf-sf's own executable. */
	struct file_key own_file;
	/* The directory that keeps types and tables, or -1. */
	int cache;
	/* These are the descriptors of the programs. Those of the maps follow. */
	int unwind, identify, change, tracepoint, probe, wake;
	int requests, outputs;
	GMutex change_lock;
};

/* An error says what the machine or the user lacks. */
struct bpf_code *bpf_code__load(struct bpf_needs needs, GError **err);
void bpf_code__free(struct bpf_code *code);
DEFINE_AUTO(bpf_code)

/* @value may be NULL if @action stores none. Returns false, with errno set, on failure. */
bool bpf_code__change(struct bpf_code *code, enum changed_map map, enum map_action action,
		      const void *key, const void *value);
/* Finds the key of the file, or of the vDSO, that this process has mapped at @address. */
bool bpf_code__identify(const struct bpf_code *code, const void *address, struct file_key *key);

#endif

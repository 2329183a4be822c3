/* SPDX-License-Identifier: GPL-2.0-only */
/* The embedded BPF object, loaded. Only descriptors hold it, so it ends with the process. */
#ifndef PERFSF_BPF_PROGRAM_H
#define PERFSF_BPF_PROGRAM_H

#include "util/base/error.h"
#include "util/bpf/kernel/shared.h"

struct bpf_code {
	struct bpf_object *object;
	u32 nr_cpus;
	/* This very program. */
	struct file_key own_file;
	/* Descriptors of programs, then of maps. */
	int unwind, identify;
	int files, nodes, shapes, requests, outputs;
};

/* The error names what the machine or the user lacks. */
struct bpf_code *bpf_code__load(u32 nr_events, GError **err);
void bpf_code__free(struct bpf_code *code);
DEFINE_AUTO(bpf_code)

/* The key of the file, or vDSO, that this process has mapped at @address. */
bool bpf_code__identify(const struct bpf_code *code, const void *address, struct file_key *key);

#endif

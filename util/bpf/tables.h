/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps the BPF program supplied with tables. A thread of its own serves the program's requests.
 * A table belongs to a file, so processes share it, and nothing is kept for a process.
 */
#ifndef PERFSF_BPF_TABLES_H
#define PERFSF_BPF_TABLES_H

#include <sys/types.h>

#include "util/base/diag.h"
#include "util/bpf/program.h"

struct bpf_tables;

/* @code must outlive the tables. */
struct bpf_tables *bpf_tables__new(struct bpf_code *code, struct diag *diag, GError **err);
void bpf_tables__free(struct bpf_tables *tables);
DEFINE_AUTO(bpf_tables)

/* These return once the tables are in the kernel. Files that cannot be read are skipped. */
void bpf_tables__load_file(struct bpf_tables *tables, const char *path);
void bpf_tables__load_process(struct bpf_tables *tables, pid_t pid);

#endif

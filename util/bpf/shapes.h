/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where no table covers a file's code, as in Go programs and V8's builtins, a walk goes by what the
 * instructions say of their frame. The BPF program asks for that one address at a time.
 */
#ifndef PERFSF_BPF_SHAPES_H
#define PERFSF_BPF_SHAPES_H

#include "util/bpf/file.h"

#define OPEN_SHAPE_FILES 16

/* The files that were asked about last. Zeroed is empty. */
struct bpf_shapes {
	struct shape_reader {
		struct keyed_file *file;
		struct unwind_tables *tables;
		struct unwinder *unwinder;
	} readers[OPEN_SHAPE_FILES];
	u32 nr_opened;
};

void bpf_shapes__serve(struct bpf_shapes *shapes, const struct bpf_code *code,
		       const struct request *request);
void bpf_shapes__release(struct bpf_shapes *shapes);

#endif

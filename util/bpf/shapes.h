/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Some code has no unwind table, as in Go programs and V8's builtins. There a walk works out the
 * frame's layout, its shape, from the instructions. The BPF program asks for one shape at a time.
 */
#ifndef PERFSF_BPF_SHAPES_H
#define PERFSF_BPF_SHAPES_H

#include "util/bpf/file.h"

#define OPEN_SHAPE_FILES 16

/* The files that were asked about most recently. Zeroed is empty. */
struct bpf_shapes {
	struct shape_reader {
		struct keyed_file *file;
		struct unwind_tables *tables;
	} readers[OPEN_SHAPE_FILES];
	u32 nr_opened;
};

void bpf_shapes__serve(struct bpf_shapes *shapes, struct bpf_code *code,
		       const struct bpf_request *request);
void bpf_shapes__close_deleted(struct bpf_shapes *shapes);
void bpf_shapes__release(struct bpf_shapes *shapes);

#endif

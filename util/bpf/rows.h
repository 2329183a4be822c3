/* SPDX-License-Identifier: GPL-2.0-only */
/* An object's unwind rules in the form that the BPF program searches. */
#ifndef PERFSF_BPF_ROWS_H
#define PERFSF_BPF_ROWS_H

#include "util/base/vec.h"
#include "util/bpf/kernel/shared.h"

/* This is about ten million rows. A file with more is unwound in user space. */
#define MAX_TABLE_LEAVES (MAX_LOADED_NODES / 2)

struct object;

/* One level of a table's tree. Zeroed is empty. */
struct bpf_rows {
	VEC(struct node) nodes;
	/* The number of rows in the last node, while it is being filled. */
	u32 filled;
};

/* Makes the leaves, which cover every offset from 0 on. False if @object has no usable rules. */
bool bpf_rows__compile(struct bpf_rows *rows, struct object *object);
/* Makes the level above @children, whose nodes are numbered from @first. */
bool bpf_rows__index(struct bpf_rows *rows, const struct bpf_rows *children, u32 first);
void bpf_rows__release(struct bpf_rows *rows);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Encodes a sorted SFrame table of version 2 or 3. */
#ifndef PERFSF_SFRAME_WRITER_H
#define PERFSF_SFRAME_WRITER_H

#include "util/base/error.h"
#include "util/base/vec.h"
#include "util/sframe/format.h"

/* A range of code with its row. */
struct sframe_range {
	u64 start, end;
	/* Ranges that touch form one function unless this is set. */
	bool starts_function;
	bool signal, key_b;
	struct sframe_row row;
};

/* The caller sets the first two fields and zeroes the rest. */
struct sframe_writer {
	const struct sframe_abi *abi;
	u8 version;
	VEC(struct sframe_pending_function) functions;
	VEC(struct sframe_row) rows;
	VEC(u8) out;
};

bool sframe_writer__can_express(const struct sframe_writer *writer,
				const struct sframe_range *range);
/* Ranges must ascend and be expressible. Returns false when memory runs out. */
bool sframe_writer__add(struct sframe_writer *writer, const struct sframe_range *range);
/* Encodes the table for link-time @address into writer->out. */
bool sframe_writer__finish(struct sframe_writer *writer, u64 address, GError **err);
void sframe_writer__release(struct sframe_writer *writer);

#endif

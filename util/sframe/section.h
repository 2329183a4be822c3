/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Looks up addresses in a .sframe section. The section holds either one sorted table, which is
 * searched in place, or the unsorted tables that some linkers concatenate. Any thread may search
 * it.
 */
#ifndef PERFSF_SFRAME_SECTION_H
#define PERFSF_SFRAME_SECTION_H

#include "util/base/vec.h"
#include "util/sframe/table.h"

/* With fewer rows than this, an index saves less than it costs to build. See bench_unwind.py. */
#define SFRAME_INDEX_THRESHOLD 16

struct sframe_source {
	struct bytes bytes;
	u64 address;
	/* The bytes are a whole segment, so other data may follow its one table. */
	bool is_segment;
	/* In unsorted tables, functions that start outside these addresses were discarded. */
	u64 code_start, code_end;
};

struct sframe {
	VEC(struct sframe_table) tables;
	u32 nr_functions;
	u32 index_threshold;

	/* The remaining fields are private. */
	VEC(struct sframe_place) sorted;
	struct row_index **row_indexes;
	/* This bounds the size of all indexes, because many functions may share the same rows. */
	s64 rows_left_to_index;
};

enum sframe_result {
	SFRAME_FOUND,
	SFRAME_ABSENT,
	SFRAME_DAMAGED
};

struct sframe_match {
	struct sframe_function function;
	struct sframe_row row;
	/* Whatever the result is, it also holds for all addresses up to this one. */
	u64 end;
};

/* The bytes must outlive the result. An empty section has no tables. */
struct sframe *sframe__open(const struct sframe_source *source, GError **err);
void sframe__free(struct sframe *sframe);
DEFINE_AUTO(sframe)

/* Fails if a table is for another ELF machine. */
bool sframe__is_for(const struct sframe *sframe, u16 machine, GError **err);
/* A signal trampoline that has no rows counts as absent. */
enum sframe_result sframe__find(struct sframe *sframe, u64 address, struct sframe_match *match);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Decodes one SFrame table of any version, ABI and byte order. The bytes are not trusted. */
#ifndef PERFSF_SFRAME_TABLE_H
#define PERFSF_SFRAME_TABLE_H

#include "util/base/cursor.h"
#include "util/base/error.h"
#include "util/sframe/format.h"

struct sframe_table {
	const struct sframe_abi *abi;
	u8 version, flags;
	s8 fixed_fp, fixed_ra;
	u32 nr_functions, nr_rows;
	/* The number of bytes from the header to the end of the last row. */
	u64 size;

	bool swap;
	/* Each function's address is relative to the field that holds it. */
	bool pc_relative;
	u64 address, entries_address;
	const u8 *entries;
	struct bytes rows;
};

struct sframe_function {
	const struct sframe_table *table;
	u64 start;
	u32 size, nr_rows;
	/* The size of each stub where the rows repeat, and otherwise 0. */
	u8 stub_size;
	u8 start_width;
	bool flexible, signal, key_b;
	/* The cursor runs from the function's first row to the end of the table's rows. */
	struct cursor rows;
};

/* Reads only the header. @bytes, at link-time @address, may go on past the table. */
bool sframe_table__open(struct sframe_table *table, struct bytes bytes, u64 address, GError **err);
/* Returns false if the function is damaged. Its start and size are set even then. */
bool sframe_table__function(const struct sframe_table *table, u32 index,
			    struct sframe_function *function);
/* Decodes the row at @rows and moves past it. Returns false if the row is damaged. */
bool sframe_function__read_row(const struct sframe_function *function, struct cursor *rows,
			       struct sframe_row *row);

static inline u64 sframe_table__function_start(const struct sframe_table *table, u32 index)
{
	u64 offset = (u64)index * sframe__entry_size(table->version);
	struct cursor field = cursor__make(table->entries + offset, sizeof(u64), table->swap);

	return (table->pc_relative ? table->entries_address + offset : table->address) +
	       (table->version == 3 ? cursor__u64(&field) : (u64)(s32)cursor__u32(&field));
}

static inline u32 sframe__read_unsigned(struct cursor *cursor, u8 width)
{
	return width == 1 ? cursor__u8(cursor) :
	       width == 2 ? cursor__u16(cursor) :
			    cursor__u32(cursor);
}

/* Returns the number of bytes that follow a row's info byte. */
static inline u32 sframe__words_size(u8 info)
{
	return (info >> SFRAME_COUNT_SHIFT & 0xf) << (info >> SFRAME_WIDTH_SHIFT & 3);
}

#endif

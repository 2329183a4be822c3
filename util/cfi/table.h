/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds entries in a 64-bit object's .eh_frame or .debug_frame by link-time address. The bytes are
 * not trusted, and must outlive the table. A table never changes, so any thread may search it.
 */
#ifndef PERFSF_CFI_TABLE_H
#define PERFSF_CFI_TABLE_H

#include "util/base/cursor.h"

struct cfi_sections {
	/* If the search table is given, these may be any bytes that include .eh_frame. */
	struct bytes frames;
	u64 frames_address;
	/* This is .eh_frame_hdr. Without it, opening the table reads every entry. */
	struct bytes search_table;
	u64 search_table_address;
	bool is_debug_frame;
	/* The object's byte order is not the host's. */
	bool swap;
};

/* An FDE, combined with the fields of its CIE. */
struct cfi_entry {
	u64 start, end;
	struct cursor initial_instructions, instructions;
	u64 code_align;
	s64 data_align;
	u64 ra_column;
	u8 pointer_encoding;
	bool signal, key_b;
	const struct cfi_sections *sections;
};

enum cfi_result {
	CFI_FOUND,
	CFI_ABSENT,
	CFI_DAMAGED
};

struct cfi_table;

/* Returns NULL if there are no frames or memory runs out. The other functions accept NULL. */
struct cfi_table *cfi_table__new(const struct cfi_sections *sections);
void cfi_table__free(struct cfi_table *table);
DEFINE_AUTO(cfi_table)

/*
 * Finds the entry that covers @address. Whatever the result is, it also holds for all addresses up
 * to entry->end, which is above @address.
 */
enum cfi_result cfi_table__find(const struct cfi_table *table, u64 address,
				struct cfi_entry *entry);

/* Finds the bounds of the function, or the part of a function, at @address. */
static inline bool cfi_table__bounds(const struct cfi_table *table, u64 address, u64 *start,
				     u64 *end)
{
	struct cfi_entry entry;

	if (cfi_table__find(table, address, &entry) != CFI_FOUND)
		return false;
	*start = entry.start;
	*end = entry.end;
	return true;
}

/* Reads a pointer in a DW_EH_PE_* encoding. One that cannot be resolved counts as an overrun. */
u64 cfi__read_pointer(struct cursor *cursor, u8 encoding, const u8 *base, u64 base_address);

#endif

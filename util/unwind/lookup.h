/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses which of an object's tables describes an address, and finds the row there. */
#ifndef PERFSF_UNWIND_LOOKUP_H
#define PERFSF_UNWIND_LOOKUP_H

#include "util/cfi/row.h"
#include "util/unwind/rule.h"
#include "util/unwind/tables.h"

enum row_origin {
	ROW_NONE,
	/* The table that covers the address cannot be read there. */
	ROW_DAMAGED,
	ROW_SFRAME,
	ROW_EH_FRAME,
	ROW_DEBUG_FRAME,
	/* The table that the code's runtime has in the file. */
	ROW_RUNTIME,
	/* These three are worked out from the instructions. */
	ROW_PLT,
	ROW_ENTRY_POINT,
	ROW_SIGNAL_TRAMPOLINE,
};

/* One thread's position in the tables. Ascending addresses in one function are the fastest. */
struct lookup {
	enum row_origin origin;
	/* This is NULL if the origin is ROW_NONE or ROW_DAMAGED. */
	const struct cfi_row *row;
	/* The result holds up to this address. */
	u64 end;
	/* The size is UINT64_MAX unless the row comes from a table. */
	u64 function_start, function_size;
	/* The sections that hold the row's expressions. */
	const struct cfi_sections *sections;

	/* The remaining fields are private. */
	struct object_tables *tables;
	u64 address;
	enum walk_source source;
	u8 signal_frame;
	bool is_flexible, in_jump;
	const struct cfi_table *running;
	struct cfi_row made;
	struct cfi_rows rows;
};

enum table_order {
	SFRAME_FIRST,
	DWARF_FIRST,
	/* Use only the sources that an SFrame table is verified against. */
	PLT_AND_EH_FRAME,
};

static inline void lookup__init(struct lookup *lookup)
{
	lookup->running = NULL;
}

/* @tables must have an image. @address is a link-time address. */
void lookup__find(struct lookup *lookup, struct object_tables *tables, u64 address,
		  enum table_order order);
/* Reduces the last result to a rule. */
struct unwind_rule lookup__rule(const struct lookup *lookup);

/* Converts an SFrame row to a DWARF row. Registers that SFrame does not cover are undefined. */
void cfi_row__from_sframe(struct cfi_row *row, const struct arch *arch,
			  const struct sframe_match *match);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing, for an address, the row of one of its object's tables. */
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
	/* These three are known from the code itself. */
	ROW_PLT,
	ROW_ENTRY_POINT,
	ROW_SIGNAL_TRAMPOLINE,
};

/* One thread's place in the tables. Ascending addresses in one function cost least. */
struct lookup {
	enum row_origin origin;
	/* Set unless the origin is none or damaged. */
	const struct cfi_row *row;
	/* The result holds up to this address. */
	u64 end;
	u64 function_start;
	/* Where the row's expressions are. */
	const struct cfi_sections *sections;

	/* Private. */
	struct object_tables *tables;
	u64 address, function_size;
	enum walk_source source;
	u8 signal_frame;
	const struct cfi_table *running;
	struct cfi_row made;
	struct cfi_rows rows;
};

enum table_order {
	SFRAME_FIRST,
	DWARF_FIRST,
	/* Only what an SFrame table is judged by. */
	PLT_AND_EH_FRAME,
};

static inline void lookup__init(struct lookup *lookup)
{
	lookup->running = NULL;
}

/* @tables must have an image. @address is a link-time address. */
void lookup__find(struct lookup *lookup, struct object_tables *tables, u64 address,
		  enum table_order order);
/* The last result, reduced. */
struct unwind_rule lookup__rule(const struct lookup *lookup);

/* An SFrame row in DWARF's terms. Registers that it says nothing of are undefined. */
void cfi_row__from_sframe(struct cfi_row *row, const struct arch *arch,
			  const struct sframe_match *match);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A table of symbols by address, filled from ELF symbols, PLT stubs or kallsyms. A zeroed table is
 * empty.
 */
#ifndef PERFSF_SYMBOL_TABLE_H
#define PERFSF_SYMBOL_TABLE_H

#include "util/base/cursor.h"
#include "util/object/companions.h"
#include "util/object/elf-symbols.h"
#include "util/base/ranges.h"

struct raw_symbol {
	/* This points at the mangled name in its file. */
	const char *name;
	/* The length is 0 if the name ends with a NUL. */
	u32 length;
	u8 binding;
	/* The symbol has a size. One that has none is taken to end at the next symbol. */
	bool sized;
	bool is_stub;
	/* This is NULL until an address is found in the symbol. */
	struct found_function *found;
};

struct symbol_table {
	/* The item of each range is an index into @symbols. */
	range_index ranges;
	struct range_directory directory;
	VEC(struct raw_symbol) symbols;
	/* Sealing then empties the table, because a neighbour could cover a missing symbol. */
	bool out_of_memory;
};

/* Makes room for @count more symbols. It only saves time, so a failure is ignored. */
void symbol_table__reserve(struct symbol_table *table, size_t count);
/* For a symbol of no size, @end is the furthest that it could reach. */
void symbol_table__add(struct symbol_table *table, u64 start, u64 end, struct raw_symbol symbol);
/*
 * Prepares the table for searching. Of several names for an address, it keeps the one that perf
 * shows.
 */
void symbol_table__seal(struct symbol_table *table);
void symbol_table__release(struct symbol_table *table);

/* Returns the range of the innermost symbol at @address in a sealed table, or NULL. */
static inline const struct indexed_range *symbol_table__find(const struct symbol_table *table,
							     u64 address)
{
	return range_directory__innermost(&table->directory, &table->ranges, address);
}

static inline size_t raw_symbol__length(const struct raw_symbol *symbol)
{
	return symbol->length ?: strlen(symbol->name);
}

/* elf-symbols.c */

/*
 * Adds the code symbols in @section, with @bias subtracted from their addresses. Returns false if
 * the image has no such section.
 */
bool symbol_table__add_elf(struct symbol_table *table, const struct image *image,
			   const char *section, u64 bias);

/* plt.c */

bool plt__holds(const struct image *image, u64 address);
/* @functions must be sealed. It is used to name the stubs of indirect functions (IFUNC). */
void symbol_table__add_plt(struct symbol_table *table, const struct image *image,
			   const struct symbol_table *functions);

/* kallsyms.c */

/* The kernel's symbols are split into pieces, and a piece is parsed only when it is needed. */
struct kernel_symbols {
	VEC(struct kernel_piece {
		u64 start;
		/* The text runs from the piece's first line to the end of the file. */
		struct cursor text;
		struct symbol_table table;
		bool parsed;
	})
	pieces;
	/* Adding this to an address in the text gives one like those from object__address(). */
	u64 shift;
};

/* @kernel gets no pieces if the text has no code symbol, or lacks the anchor symbol. */
void kernel_symbols__open(struct kernel_symbols *kernel, struct bytes kallsyms,
			  struct kernel_anchor anchor);
/* These two hold @lock while they parse a piece. */
struct symbol_table *kernel_symbols__piece(struct kernel_symbols *kernel, u32 index,
					   pthread_mutex_t *lock);
struct symbol_table *kernel_symbols__around(struct kernel_symbols *kernel, u64 address,
					    pthread_mutex_t *lock);
void kernel_symbols__release(struct kernel_symbols *kernel);

/* Adds the symbols of a kernel module. @name includes the brackets, as in [ext4]. */
void symbol_table__add_module(struct symbol_table *table, struct kallsyms kallsyms,
			      const char *name, u64 size);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Symbols by address, from ELF tables, PLT stubs or kallsyms. Zeroed is empty. */
#ifndef PERFSF_SYMBOL_TABLE_H
#define PERFSF_SYMBOL_TABLE_H

#include "util/base/cursor.h"
#include "util/object/companions.h"
#include "util/symbol/ranges.h"

struct raw_symbol {
	/* Mangled, in its file. */
	const char *name;
	/* 0 where a NUL ends the name. */
	u32 length;
	u8 binding;
	/* Otherwise its range is a guess: up to the next symbol. */
	bool sized;
	bool is_stub;
	/* This is NULL until an address is found in the symbol. */
	struct found_function *found;
};

struct symbol_table {
	/* Their items index @symbols. */
	range_index ranges;
	struct range_directory directory;
	VEC(struct raw_symbol) symbols;
};

/* Makes room for @count more symbols. It only saves time, so a failure is ignored. */
void symbol_table__reserve(struct symbol_table *table, size_t count);
/* For a symbol of no size, @end is the furthest that it could reach. */
void symbol_table__add(struct symbol_table *table, u64 start, u64 end, struct raw_symbol symbol);
/* Keeps one name for each address, the one that perf shows. */
void symbol_table__seal(struct symbol_table *table);
void symbol_table__release(struct symbol_table *table);

/* Returns the range of the innermost symbol at @address in a sealed table, or NULL. */
static inline const struct range *symbol_table__find(const struct symbol_table *table, u64 address)
{
	return range_directory__innermost(&table->directory, &table->ranges, address);
}

static inline size_t raw_symbol__length(const struct raw_symbol *symbol)
{
	return symbol->length ?: strlen(symbol->name);
}

/* elf-symbols.c */

struct elf_symbol {
	const char *name;
	u64 value;
	u64 size;
	u16 section;
	u8 info;
};

struct elf_symbols {
	const struct image *image;
	struct bytes entries;
	struct bytes names;
	size_t nr;
};

/* @section may be NULL. */
struct elf_symbols elf_symbols__open(const struct image *image, const struct section *section);
/* An index out of range gives a symbol whose name is NULL, as for any that has none. */
struct elf_symbol elf_symbols__get(const struct elf_symbols *symbols, size_t index);
/* Adds the code symbols of a section, @bias below their values. False if there is no such table. */
bool symbol_table__add_elf(struct symbol_table *table, const struct image *image,
			   const char *section, u64 bias);

/* plt.c */

bool plt__holds(const struct image *image, u64 address);
/* @functions, which is sealed, names the targets of indirect functions. */
void symbol_table__add_plt(struct symbol_table *table, const struct image *image,
			   const struct symbol_table *functions);

/* kallsyms.c */

/* The kernel's symbols, in pieces that are parsed when an address first falls in them. */
struct kernel_symbols {
	VEC(struct kernel_piece {
		u64 start;
		/* From its first line to the end of the file. */
		struct cursor text;
		struct symbol_table table;
		bool parsed;
	})
	pieces;
	/* Our addresses less those in the text. */
	u64 shift;
};

/* There are no pieces if the text has no code symbol, or lacks the anchor. */
void kernel_symbols__open(struct kernel_symbols *kernel, struct bytes kallsyms,
			  struct kernel_anchor anchor);
/* These two hold @lock while they parse a piece. */
struct symbol_table *kernel_symbols__piece(struct kernel_symbols *kernel, u32 index,
					   pthread_mutex_t *lock);
struct symbol_table *kernel_symbols__around(struct kernel_symbols *kernel, u64 address,
					    pthread_mutex_t *lock);
void kernel_symbols__release(struct kernel_symbols *kernel);

/* @name is in brackets. */
void symbol_table__add_module(struct symbol_table *table, struct kallsyms kallsyms,
			      const char *name, u64 size);

#endif

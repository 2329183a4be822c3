/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads .symtab and .dynsym without copying them. */
#ifndef PERFSF_OBJECT_ELF_SYMBOLS_H
#define PERFSF_OBJECT_ELF_SYMBOLS_H

#include "util/object/image.h"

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
/* The name is NULL if the symbol has none, or if @index is out of range. */
struct elf_symbol elf_symbols__get(const struct elf_symbols *symbols, size_t index);
/* Returns the symbol that @section defines with this name, or zeros. */
struct elf_symbol image__find_symbol(const struct image *image, const char *section,
				     const char *name);

#endif

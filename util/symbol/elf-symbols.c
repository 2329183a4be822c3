// SPDX-License-Identifier: GPL-2.0-only
/* Adds the functions of .symtab and .dynsym to a table. */
#include <elf.h>

#include "util/symbol/table.h"

/* Returns the symbol's section if the symbol names code, and otherwise NULL. */
static const struct section *code_section(const struct image *image,
					  const struct elf_symbol *symbol)
{
	u8 type = ELF64_ST_TYPE(symbol->info);
	const struct section *section;

	if (!symbol->name || symbol->section == SHN_UNDEF || symbol->section >= SHN_LORESERVE)
		return NULL;
	section = image__section_of(image, symbol->section, symbol->value);
	if (!section || !(section->flags & SHF_EXECINSTR))
		return NULL;
	/* The only section of a module whose place is known is .text, which comes first. */
	if (image->type == ET_REL && strcmp(section->name, ".text"))
		return NULL;
	/* ARM and RISC-V mark code and data with symbols such as $x and $d. */
	if (type == STT_NOTYPE)
		return symbol->name[0] == '$' || g_str_has_prefix(symbol->name, ".L") ? NULL :
											section;
	return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT ? section : NULL;
}

bool symbol_table__add_elf(struct symbol_table *table, const struct image *image,
			   const char *section_name, u64 bias)
{
	struct elf_symbols symbols;

	if (!image)
		return false;
	symbols = elf_symbols__open(image, image__section(image, section_name));
	symbol_table__reserve(table, symbols.nr);
	for (size_t i = 1; i < symbols.nr; i++) {
		struct elf_symbol symbol = elf_symbols__get(&symbols, i);
		const struct section *section = code_section(image, &symbol);
		/* The low bit marks Thumb code. */
		u64 start = image->machine == EM_ARM ? symbol.value & ~UINT64_C(1) : symbol.value;

		if (!section)
			continue;
		symbol_table__add(
			table, start - bias,
			(symbol.size ? start + symbol.size : section->address + section->size) -
				bias,
			(struct raw_symbol){ .name = symbol.name,
					     .binding = ELF64_ST_BIND(symbol.info),
					     .sized = symbol.size });
	}
	return symbols.nr > 1;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Reads .symtab and .dynsym without copying them. */
#include <elf.h>

#include "util/base/cursor.h"
#include "util/symbol/table.h"

static size_t entry_size(const struct image *image)
{
	return image->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

struct elf_symbols elf_symbols__open(const struct image *image, const struct section *section)
{
	struct elf_symbols symbols = { .image = image };

	if (!section || section->link >= image->nr_sections)
		return symbols;
	symbols.entries = image__section_bytes(image, section);
	symbols.names = image__section_bytes(image, &image->sections[section->link]);
	/* Cut the table after its last NUL, so that every name in it is terminated. */
	while (symbols.names.size && symbols.names.data[symbols.names.size - 1])
		symbols.names.size--;
	symbols.nr = symbols.entries.size / entry_size(image);
	return symbols;
}

struct elf_symbol elf_symbols__get(const struct elf_symbols *symbols, size_t index)
{
	const struct image *image = symbols->image;
	struct cursor cursor =
		cursor__make(symbols->entries.data, symbols->entries.size, image->swap);
	struct elf_symbol symbol = {};
	u32 name;

	cursor__take_array(&cursor, index, entry_size(image));
	name = cursor__u32(&cursor);
	if (!image->is_64_bit) {
		symbol.value = cursor__u32(&cursor);
		symbol.size = cursor__u32(&cursor);
	}
	symbol.info = cursor__u8(&cursor);
	cursor__u8(&cursor);
	symbol.section = cursor__u16(&cursor);
	if (image->is_64_bit) {
		symbol.value = cursor__u64(&cursor);
		symbol.size = cursor__u64(&cursor);
	}
	symbol.name = name && name < symbols->names.size ?
			      (const char *)symbols->names.data + name :
			      NULL;
	return symbol;
}

/* Returns the symbol's section if the symbol names code, and otherwise NULL. */
static const struct section *code_section(const struct image *image,
					  const struct elf_symbol *symbol)
{
	u8 type = ELF64_ST_TYPE(symbol->info);
	const struct section *section;

	if (!symbol->name || symbol->section >= MIN(image->nr_sections, SHN_LORESERVE))
		return NULL;
	section = &image->sections[symbol->section];
	if (!(section->flags & SHF_EXECINSTR))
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

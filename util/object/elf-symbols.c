// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/elf-symbols.h"

#include <elf.h>

#include "util/base/cursor.h"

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

static struct elf_symbol elf_symbols__find(const struct elf_symbols *symbols, const char *name)
{
	/* Most files lack the name, and this finds that out sooner. */
	if (!symbols->names.size ||
	    !memmem(symbols->names.data, symbols->names.size, name, strlen(name) + 1))
		return (struct elf_symbol){};
	for (size_t i = 1; i < symbols->nr; i++) {
		struct elf_symbol symbol = elf_symbols__get(symbols, i);

		if (symbol.section != SHN_UNDEF && symbol.name && !strcmp(symbol.name, name))
			return symbol;
	}
	return (struct elf_symbol){};
}

struct elf_symbol image__find_symbol(const struct image *image, const char *section,
				     const char *name)
{
	struct elf_symbols symbols = elf_symbols__open(image, image__section(image, section));

	return elf_symbols__find(&symbols, name);
}

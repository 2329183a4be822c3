// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/module.h"

#include <elf.h>

#include "util/symbol/names.h"
#include "util/symbol/table.h"

/* Code whose place is unknown goes here, where no sample falls. That includes freed init code. */
#define UNPLACED (UINT64_C(1) << 40)

/* Maps the name of each function in kallsyms to its range. */
static GHashTable *index_by_name(const struct symbol_table *loaded)
{
	GHashTable *ranges = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	vec__for_each(range, &loaded->ranges) {
		const struct raw_symbol *symbol = &loaded->symbols.at[range->item];
		char *name = g_strndup(symbol->name, symbol->length);

		/* Static functions may share a name, and then neither tells anything. */
		g_hash_table_insert(ranges, name,
				    g_hash_table_contains(ranges, name) ? NULL : range);
	}
	return ranges;
}

/* The kernel moves a section as a whole, so any function in it gives its place. */
static void place_by_symbols(struct image *image, const struct elf_symbols *symbols,
			     const struct symbol_table *loaded)
{
	g_autoptr(GHashTable) ranges = index_by_name(loaded);

	for (size_t i = 1; i < symbols->nr; i++) {
		struct elf_symbol symbol = elf_symbols__get(symbols, i);
		const struct indexed_range *range =
			symbol.name ? g_hash_table_lookup(ranges, symbol.name) : NULL;
		struct section *section;

		if (!range || symbol.section >= image->nr_sections)
			continue;
		section = &image->sections[symbol.section];
		if (section->address == UNPLACED && !g_str_has_prefix(section->name, ".init"))
			section->address = range->start - symbol.value;
	}
}

static bool place_sections(struct image *image, const struct elf_symbols *symbols,
			   struct object *module)
{
	struct symbol_table loaded = {};

	symbol_table__add_module(&loaded, object__kallsyms(module), module->name,
				 object__mapped_size(module));
	for (u32 i = 0; i < image->nr_sections; i++) {
		struct section *section = &image->sections[i];
		/* Without kallsyms, the names come from .text alone, which is taken to be first. */
		bool is_first = !loaded.ranges.nr && !strcmp(section->name, ".text");

		section->address = (section->flags & SHF_EXECINSTR) && !is_first ? UNPLACED : 0;
	}
	place_by_symbols(image, symbols, &loaded);
	symbol_table__release(&loaded);
	if (loaded.out_of_memory)
		names__warn_of_memory(module);
	return !loaded.out_of_memory;
}

/* Returns the size of the field, or 0 for a kind that lines and inlined calls never need. */
static size_t absolute_size(u16 machine, u32 type)
{
	switch (machine) {
	case EM_X86_64:
		return type == R_X86_64_64 ? 8 : type == R_X86_64_32 ? 4 : 0;
	case EM_AARCH64:
		return type == R_AARCH64_ABS64 ? 8 : type == R_AARCH64_ABS32 ? 4 : 0;
	default:
		return type == R_390_64 ? 8 : type == R_390_32 ? 4 : 0;
	}
}

static void apply(const struct image *image, const struct elf_symbols *symbols,
		  struct bytes relocations, u8 *content, size_t size)
{
	struct cursor cursor = cursor__make(relocations.data, relocations.size, image->swap);

	while (cursor__left(&cursor) >= sizeof(Elf64_Rela)) {
		u64 offset = cursor__u64(&cursor), info = cursor__u64(&cursor);
		struct elf_symbol symbol = elf_symbols__get(symbols, ELF64_R_SYM(info));
		u64 value = cursor__u64(&cursor) + symbol.value;
		size_t width = absolute_size(image->machine, ELF64_R_TYPE(info));

		if (symbol.section < image->nr_sections)
			value += image->sections[symbol.section].address;
		for (size_t i = 0; offset < size && width <= size - offset && i < width; i++)
			content[offset + (image->big_endian ? width - 1 - i : i)] = value >> 8 * i;
	}
}

/* The sections of @file and @image have the same numbers. Only @file's are still compressed. */
static bool relocate_section(struct image *image, const struct image *file, u32 index,
			     const struct elf_symbols *symbols, struct arena *arena)
{
	struct section *section = &image->sections[index];
	g_autofree char *table_name = g_strconcat(".rela", section->name, NULL);
	struct bytes bytes = image__section_bytes(file, &file->sections[index]);
	u8 *content = bytes.size ? arena__copy(arena, bytes.data, bytes.size) : NULL;

	apply(image, symbols, image__section_bytes(file, image__section(file, table_name)), content,
	      content ? bytes.size : 0);
	section->stored = (struct bytes){ content, bytes.size };
	section->flags &= ~SHF_COMPRESSED;
	return content || !bytes.size;
}

/* These hold the addresses and offsets that lines and inlined calls need. */
static const char *const relocated_sections[] = {
	".debug_info",	 ".debug_line",	    ".debug_addr",    ".debug_str_offsets",
	".debug_ranges", ".debug_rnglists", ".debug_aranges",
};

static bool can_relocate(const struct image *file)
{
	return file->is_64_bit && image__section(file, ".rela.debug_info") &&
	       (file->machine == EM_X86_64 || file->machine == EM_AARCH64 ||
		file->machine == EM_S390);
}

struct image *module__relocate(struct object *module, const struct image *file, struct arena *arena)
{
	struct elf_symbols symbols = elf_symbols__open(file, image__section(file, ".symtab"));
	AUTO(image) *image = NULL;

	if (module->kind != OBJECT_MODULE || !can_relocate(file))
		return NULL;
	image = image__new(file->path, file->file, IMAGE_BORROWED, NULL);
	if (!image || image->nr_sections != file->nr_sections ||
	    !place_sections(image, &symbols, module))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(relocated_sections); i++) {
		const struct section *section = image__section(file, relocated_sections[i]);

		if (section &&
		    (strcmp(section->name, relocated_sections[i]) ||
		     !relocate_section(image, file, section - file->sections, &symbols, arena)))
			return NULL;
	}
	return g_steal_pointer(&image);
}

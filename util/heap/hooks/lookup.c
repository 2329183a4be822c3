// SPDX-License-Identifier: GPL-2.0-only
/* Finds symbols without dlsym(), which allocates, changes dlerror() and may not be loaded. */
#include <link.h>
#include <string.h>

#include "util/heap/hooks/hooks.h"

#define HIDDEN_VERSION 0x8000

/* Only glibc has this. */
#pragma weak _r_debug

struct dynamic_tables {
	const Elf64_Sym *symbols;
	const char *names;
	const uint32_t *gnu_hash, *hash;
	const uint16_t *versions;
};

struct symbol_search {
	const char *name;
	bool wants_earlier, has_passed_us;
	struct found_symbol found;
};

/* Some loaders add the base to these entries, and others leave that to their readers. */
static struct dynamic_tables tables_of(const Elf64_Dyn *entry, uintptr_t base)
{
	struct dynamic_tables tables = {};

	for (; entry->d_tag != DT_NULL; entry++) {
		const void *table =
			(void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0));

		if (entry->d_tag == DT_SYMTAB)
			tables.symbols = table;
		else if (entry->d_tag == DT_STRTAB)
			tables.names = table;
		else if (entry->d_tag == DT_GNU_HASH)
			tables.gnu_hash = table;
		else if (entry->d_tag == DT_HASH)
			tables.hash = table;
		else if (entry->d_tag == DT_VERSYM)
			tables.versions = table;
	}
	return tables;
}

static bool defines(const struct dynamic_tables *tables, uint32_t index, const char *name)
{
	const Elf64_Sym *symbol = &tables->symbols[index];

	return symbol->st_shndx != SHN_UNDEF &&
	       !(tables->versions && (tables->versions[index] & HIDDEN_VERSION)) &&
	       !strcmp(tables->names + symbol->st_name, name);
}

/* The table has four counts, a Bloom filter of words, the buckets and then the chains. */
static uint32_t search_gnu_hash(const struct dynamic_tables *tables, const char *name)
{
	const uint32_t *table = tables->gnu_hash, *buckets = table + 4 + 2 * (size_t)table[2];
	uint32_t hash = 5381;

	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (uint8_t)*letter;
	for (uint32_t index = table[0] ? buckets[hash % table[0]] : 0; index; index++) {
		if (defines(tables, index, name))
			return index;
		if (buckets[table[0] + index - table[1]] & 1)
			break;
	}
	return 0;
}

/* The older table's second word is the number of symbols. */
static uint32_t search_tables(const struct dynamic_tables *tables, const char *name)
{
	if (tables->gnu_hash)
		return search_gnu_hash(tables, name);
	for (uint32_t index = 1; tables->hash && index < tables->hash[1]; index++)
		if (defines(tables, index, name))
			return index;
	return 0;
}

static int search_object(struct dl_phdr_info *object, size_t size, void *context)
{
	struct symbol_search *search = context;
	const Elf64_Dyn *dynamic = NULL;
	struct dynamic_tables tables;
	const Elf64_Sym *symbol;
	uint32_t index;
	void *address;

	for (unsigned int i = 0; i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
			dynamic = (void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
	if (dynamic == _DYNAMIC) {
		search->has_passed_us = true;
		return search->wants_earlier;
	}
	if (!dynamic || search->has_passed_us == search->wants_earlier)
		return 0;
	tables = tables_of(dynamic, object->dlpi_addr);
	if (!tables.symbols || !tables.names || !(index = search_tables(&tables, search->name)))
		return 0;
	symbol = &tables.symbols[index];
	address = (void *)(object->dlpi_addr + symbol->st_value);
	if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
		address = ((void *(*)(void))address)();
	search->found = (struct found_symbol){ address, dynamic };
	return 1;
}

/* ThreadSanitizer stands in for glibc's function, and allocates before its own version works. */
static typeof(&dl_iterate_phdr) find_iterator(void)
{
	for (const struct link_map *map = &_r_debug ? _r_debug.r_map : NULL; map;
	     map = map->l_next) {
		struct dynamic_tables tables =
			map->l_ld ? tables_of(map->l_ld, map->l_addr) : (struct dynamic_tables){};

		if (tables.symbols && tables.names &&
		    search_tables(&tables, "gnu_get_libc_version"))
			return (void *)(map->l_addr +
					tables.symbols[search_tables(&tables, "dl_iterate_phdr")]
						.st_value);
	}
	return dl_iterate_phdr;
}

static struct found_symbol find(const char *name, bool wants_earlier)
{
	struct symbol_search search = { name, wants_earlier };
	static typeof(&dl_iterate_phdr) iterate;

	iterate = iterate ?: find_iterator();
	iterate(search_object, &search);
	return search.found;
}

struct found_symbol find_next(const char *name)
{
	return find(name, false);
}

struct found_symbol find_earlier(const char *name)
{
	return find(name, true);
}

// SPDX-License-Identifier: GPL-2.0-only
/* The input is the index of a .dwp package. The archive target reads the units themselves. */
#include <elf.h>

#include "tests/fuzz/fuzz.h"
#include "util/symbol/dwarf-package.h"

#define NR_IDS 4

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct section index = { ".debug_cu_index", SHT_PROGBITS, .size = size,
				 .stored = { data, size } };
	const struct image package = { .swap = size % 2, .sections = &index, .nr_sections = 1 };

	for (u64 id = 1; id <= NR_IDS; id++) {
		struct dwarf_sections sections;
		bool found;

		for (int i = 0; i < NR_DWARF_SECTIONS; i++)
			sections.at[i] = index.stored;
		found = dwarf_package__select(&package, id * 0x100000001, &sections);
		fuzz__goal("a unit", found);
		for (const struct bytes *part = sections.at; part < sections.at + NR_DWARF_SECTIONS;
		     part++)
			g_assert(!part->size ||
				 (part->data >= data && part->data + part->size <= data + size));
	}
	return 0;
}

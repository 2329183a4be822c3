// SPDX-License-Identifier: GPL-2.0-only
/* The input is the one segment of a Go program. It starts with the pclntab. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "util/runtime/code-table.h"

#define ADDRESS 0x1000
#define MAX_PLACES 8
#define MAX_FUNCTIONS 64

struct go_check {
	const struct code_table *table;
	u32 nr_functions;
};

static void check_function(const char *name, struct code_range range, void *context)
{
	struct go_check *check = context;
	const struct code_table *table = check->table;
	struct source_place places[MAX_PLACES];
	u64 address = range.start;

	for (int i = 0;
	     i < MAX_PLACES && address < range.end && check->nr_functions < MAX_FUNCTIONS; i++) {
		u32 nr = table->ops->find_places(table, address, places, MAX_PLACES);
		struct code_row row = table->ops->find_row(table, address);

		g_assert(nr <= MAX_PLACES && row.end > address);
		fuzz__goal("an inlined call", nr > 1);
		while (nr--)
			g_assert(strlen(places[nr].function) + strlen(places[nr].file) < SIZE_MAX);
		address = row.end;
	}
	check->nr_functions++;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct segment segment = { PT_LOAD, PF_R | PF_W | PF_X, 0, ADDRESS, size, { data, size } };
	struct section section = { ".gopclntab", SHT_PROGBITS, 0,
				   ADDRESS,	 size,	       .stored = { data, size } };
	const struct image image = { .file = { data, size },
				     .is_64_bit = true,
				     .machine = size % 2 ? EM_AARCH64 : EM_X86_64,
				     .segments = &segment,
				     .nr_segments = 1,
				     .sections = &section,
				     .nr_sections = 1 };
	g_autofree struct code_table *table = code_table__open(&image);

	if (table)
		table->ops->for_each_function(table, check_function, &(struct go_check){ table });
	return 0;
}

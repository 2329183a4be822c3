// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/process/maps.h"

Test(maps, reads_files_and_anonymous_memory)
{
	char list[] = "1000-3000 r-xp 0000a000 fe:1b 42           /a b/c.so (deleted)\n"
		      "ffffffffff600000-ffffffffff601000 rw-s 00000000 00:00 0 \n";
	struct listed_mapping mapping;
	char *rest = list;

	cr_assert(maps__next(&rest, &mapping));
	cr_assert(mapping.start == 0x1000 && mapping.end == 0x3000 && mapping.offset == 0xa000);
	cr_assert(mapping.major == 0xfe && mapping.minor == 0x1b && mapping.inode == 42);
	cr_assert(mapping.protection == (PROT_READ | PROT_EXEC) && mapping.flags == MAP_PRIVATE);
	cr_assert_str_eq(mapping.path, "/a b/c.so (deleted)");
	cr_assert(maps__next(&rest, &mapping));
	cr_assert_eq(mapping.start, 0xffffffffff600000);
	cr_assert(mapping.protection == (PROT_READ | PROT_WRITE) && mapping.flags == MAP_SHARED);
	cr_assert_str_empty(mapping.path);
	cr_assert(!maps__next(&rest, &mapping) && !mapping.end);
	cr_assert_not(maps__next(&rest, &mapping));
}

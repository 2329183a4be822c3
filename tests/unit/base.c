// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>
#include <glib/gstdio.h>

#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/selection.h"
#include "util/base/text.h"

Test(text, keeps_unicode_and_escapes_the_rest)
{
	g_autofree char *text = text__printable("é日\033[2J\n\xff\xc2\x9b");

	cr_assert_str_eq(text, "é日\\x1b[2J\\x0a\\xff\\xc2\\x9b");
}

Test(cursor, reads_the_leb128_examples_of_the_dwarf_standard)
{
	static const u8 bytes[] = { 0xb9, 0x64, 0x80, 0x7f, 0xff, 0x7e, 0x80 };
	struct cursor cursor = cursor__make(bytes, sizeof(bytes), false);

	cr_assert_eq(cursor__uleb128(&cursor), 12857);
	cr_assert_eq(cursor__sleb128(&cursor), -128);
	cr_assert_eq(cursor__sleb128(&cursor), -129);
	cr_assert_not(cursor.overrun);
	cursor__uleb128(&cursor);
	cr_assert(cursor.overrun);
}

Test(selection, commas_within_a_name_do_not_split_it)
{
	struct selection selection = {};

	cr_assert(selection__add(&selection, SELECT_SYMBOLS, "map<int, long>::find,operator<,main",
				 NULL));
	cr_assert(selection__has_name(&selection, SELECT_SYMBOLS, "map<int, long>::find"));
	cr_assert(selection__has_name(&selection, SELECT_SYMBOLS, "operator<"));
	cr_assert(selection__has_name(&selection, SELECT_SYMBOLS, "main"));
	cr_assert_not(selection__has_name(&selection, SELECT_SYMBOLS, "map<int"));
	selection__release(&selection);
}

Test(selection, times_are_exact_to_the_nanosecond)
{
	struct selection selection = {};

	cr_assert(selection__add(&selection, SELECT_TIMES, ",1.5 1234567.000000002,", NULL));
	cr_assert(selection__in_time(&selection, 1500000000, 0, 0));
	cr_assert_not(selection__in_time(&selection, 1500000001, 0, 0));
	cr_assert_not(selection__in_time(&selection, 1234567000000001, 0, 0));
	cr_assert(selection__in_time(&selection, 1234567000000002, 0, 0));
	cr_assert_not(selection__add(&selection, SELECT_TIMES, "3,2", NULL));
	cr_assert_not(selection__add(&selection, SELECT_TIMES, "10%", NULL));
	selection__release(&selection);
}

Test(file, a_mapped_file_may_shrink)
{
	const size_t size = 1 << 18;
	g_autofree char *path = NULL, *content = g_strnfill(size, 'x');
	int fd = g_file_open_tmp(NULL, &path, NULL);
	struct bytes mapping;

	cr_assert(file__write_all(fd, content, size));
	cr_assert(file__map(path, &mapping, NULL));
	file__survive_shrinking();
	cr_assert_eq(ftruncate(fd, 0), 0);
	cr_assert_eq(((volatile const u8 *)mapping.data)[size - 1], 0);
	cr_assert(file__shrank());
	file__unmap(&mapping);
	g_unlink(path);
}

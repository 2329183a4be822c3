// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>
#include <glib/gstdio.h>

#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/intern.h"
#include "util/base/radix-sort.h"
#include "util/base/sorted-set.h"
#include "util/base/text.h"

static int compare_texts(const void *left, const void *right)
{
	const struct sort_item *a = left, *b = right;

	return strcmp(a->text, b->text) ?: COMPARE(a->id, b->id);
}

Test(radix_sort, orders_texts_as_strcmp_does_and_keeps_ties_in_order)
{
	static const char *const pieces[] = { "a", "b", "\xff", "1234567", "12345678" };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (u32 nr = 0; nr < 10000; nr = nr * 3 + 1) {
		g_autofree struct sort_item *items = g_new(struct sort_item, 2 * nr + 1);
		g_autofree char *texts = g_malloc0_n(nr, 64);

		for (size_t i = 0; i < nr; i++) {
			for (int left = g_rand_int_range(random, 0, 7); left; left--)
				g_strlcat(texts + 64 * i,
					  pieces[g_rand_int(random) % ARRAY_SIZE(pieces)], 64);
			items[i] = items[nr + i] =
				(struct sort_item){ .text = texts + 64 * i, .id = i };
		}
		qsort(items + nr, nr, sizeof(*items), compare_texts);
		cr_assert(radix_sort__by_text(items, nr));
		for (u32 i = 0; i < nr; i++)
			cr_assert_eq(items[i].id, items[nr + i].id);
	}
}

Test(sorted_set, finds_what_a_scan_finds_between_additions)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct sorted_set set = {};
	s64 added[3000];

	for (u32 nr = 0; nr < ARRAY_SIZE(added);) {
		s64 limit = g_rand_int_range(random, 0, 100000), expected = -1;
		u64 found;

		for (u32 i = 0; i < nr; i++)
			if (added[i] <= limit)
				expected = MAX(expected, added[i]);
		cr_assert_eq(sorted_set__floor(&set, limit, &found) ? (s64)found : -1, expected);
		while (nr < ARRAY_SIZE(added) && g_rand_boolean(random)) {
			added[nr] = g_rand_boolean(random) ? limit : limit / 2;
			cr_assert(sorted_set__add(&set, added[nr++]));
		}
	}
	sorted_set__release(&set);
}

Test(intern, many_items_get_the_ids_of_single_calls)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	INTERN(u64) singly = {}, together = {};
	u64 items[100];
	u32 ids[100];

	for (u32 nr = 0; nr <= ARRAY_SIZE(items); nr++) {
		for (u32 i = 0; i < nr; i++)
			items[i] = g_rand_int_range(random, 0, 2000);
		intern_many(&together, items, nr, ids);
		for (u32 i = 0; i < nr; i++)
			cr_assert_eq(ids[i], intern(&singly, &items[i]));
	}
	intern__release(&singly);
	intern__release(&together);
}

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

Test(file, only_a_stored_file_is_opened)
{
	static const char *const others[] = { "/proc/self/status", "/dev/null", "/" };
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		g_autoptr(GError) err = NULL;

		cr_assert_eq(file__open_regular(others[i], &status, &err), -1);
		cr_assert(strstr(err->message, "not a regular file"));
	}
}

Test(file, a_string_ends_even_if_the_file_changes)
{
	const size_t size = getpagesize();
	g_autofree char *path = NULL, *content = g_strnfill(2 * size, 'x');
	int fd = g_file_open_tmp(NULL, &path, NULL);
	struct bytes mapping;

	cr_assert_eq(ftruncate(fd, (off_t)size), 0);
	cr_assert(file__map(path, &mapping, NULL));
	cr_assert(file__write_all(fd, content, 2 * size));
	cr_assert_eq(strlen((const char *)mapping.data), size);
	file__unmap(&mapping);
	g_unlink(path);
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

// SPDX-License-Identifier: GPL-2.0-only
/* Tests what the format allows but no stored file contains. */
#include <criterion/criterion.h>
#include <elf.h>

#include "util/sframe/section.h"
#include "util/sframe/writer.h"

#define ADDRESS 0x1000

/*
 * Version 3 for AMD64, with two bytes of extra header and a fixed place for the frame pointer. At
 * ADDRESS + 0x100 come a function without rows, and then one whose only row starts at 4.
 */
// clang-format off
static const u8 unusual[] = {
	0xe2, 0xde, 3, SFRAME_SORTED, SFRAME_AMD64, 0xf0, 0xf8, 2,
	2, 0, 0, 0, 1, 0, 0, 0, 13, 0, 0, 0, 0, 0, 0, 0, 32, 0, 0, 0, 0xaa, 0xbb,
	0x00, 1, 0, 0, 0, 0, 0, 0, 16, 0, 0, 0, 0, 0, 0, 0,
	0x10, 1, 0, 0, 0, 0, 0, 0, 16, 0, 0, 0, 5, 0, 0, 0,
	0, 0, 0, 0, 0,
	1, 0, 0, 0, 0, 4, 0x03, 24,
};
// clang-format on

static struct sframe *open_bytes(const u8 *data, size_t size)
{
	return sframe__open(&(struct sframe_source){ { data, size }, ADDRESS }, NULL);
}

Test(sframe, unusual_tables_are_read)
{
	AUTO(sframe) *sframe = open_bytes(unusual, sizeof(unusual));
	struct sframe_match match;

	cr_assert_eq(sframe__find(sframe, ADDRESS + 0x10f, &match), SFRAME_FOUND);
	cr_assert_not(sframe_rule__is_set(&match.row.cfa));
	cr_assert_eq(sframe__find(sframe, ADDRESS + 0x110, &match), SFRAME_ABSENT);
	cr_assert_eq(match.end, ADDRESS + 0x114);
	cr_assert_eq(sframe__find(sframe, ADDRESS + 0x114, &match), SFRAME_FOUND);
	cr_assert(match.row.cfa.offset == 24 && match.function.table->fixed_fp == -16);
	cr_assert_eq(sframe__find(sframe, ADDRESS + 0x120, &match), SFRAME_ABSENT);
}

Test(sframe, every_prefix_of_a_table_is_refused)
{
	for (size_t size = 1; size < sizeof(unusual); size++) {
		g_autofree u8 *prefix = g_memdup2(unusual, size);

		cr_assert_null(open_bytes(prefix, size));
	}
}

static s32 offset_of_row(u32 row)
{
	return 8 + row * row % 70001 * 8;
}

static void check_rows(struct sframe *sframe, u32 first, u32 end)
{
	struct sframe_match match;

	for (u32 row = first; row < end; row++) {
		cr_assert_eq(sframe__find(sframe, 3 * row + 2, &match), SFRAME_FOUND);
		cr_assert(match.row.cfa.offset == offset_of_row(row) && match.end == 3 * row + 3);
	}
}

Test(sframe, a_function_with_too_many_rows_is_split_and_both_searches_find_them)
{
	struct sframe_writer writer = { sframe_abi__from_elf(EM_AARCH64, true), 3 };
	AUTO(sframe) *sframe = NULL;
	bool added = true;

	for (u32 row = 0; row < UINT16_MAX + 100; row++)
		added &= sframe_writer__add(
			&writer, &(struct sframe_range){
					 3 * row, 3 * row + 3,
					 .row.cfa = { offset_of_row(row), 31, SFRAME_FROM_REG } });
	cr_assert(added && sframe_writer__finish(&writer, ADDRESS, NULL));
	sframe = open_bytes(writer.out.at, writer.out.nr);
	cr_assert_eq(sframe->nr_functions, 2);
	check_rows(sframe, UINT16_MAX - 20, UINT16_MAX + 100);
	sframe->index_threshold = UINT32_MAX;
	check_rows(sframe, UINT16_MAX - 20, UINT16_MAX + 100);
	sframe_writer__release(&writer);
}

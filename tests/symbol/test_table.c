// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>
#include <elf.h>

#include "util/symbol/disassemble.h"
#include "util/symbol/names.h"
#include "util/symbol/table.h"
#include "util/base/ranges.h"

static void expect_demangled(const char *mangled, const char *expected)
{
	g_autoptr(GString) name = g_string_new(NULL);

	names__append_demangled(name, mangled, strlen(mangled));
	cr_expect_str_eq(name->str, expected);
}

Test(symbol_names, demangling)
{
	expect_demangled("_ZN3foo3barIiEEvT_", "foo::bar<int>");
	expect_demangled("_ZN3foo3barEv@@V_1", "foo::bar@@V_1");
	expect_demangled("_ZN4core3ptr13drop_in_place17h0123456789abcdefE",
			 "core::ptr::drop_in_place");
	expect_demangled("_ZN13_$LT$a..B$GT$1f17h0123456789abcdefE.llvm.12", "<a::B>::f");
	expect_demangled("_RNvCs1234_7mycrate3foo", "mycrate::foo");
	expect_demangled("_Zbroken", "_Zbroken");
	expect_demangled("i", "i");
}

Test(symbol_names, a_name_that_expands_without_end_stays_mangled)
{
	g_autoptr(GString) name = g_string_new("_Z1fI1aIiiE");

	/* Each argument holds the one before it twice. */
	for (int last = '1'; last <= 'Z'; last = last == '9' ? 'A' : last + 1)
		g_string_append_printf(name, "S0_IS%c_S%c_E", last, last);
	g_string_append(name, "Evv");
	expect_demangled(name->str, name->str);
}

Test(symbol_names, folding_templates)
{
	static const char *const cases[][2] = {
		{ "std::vector<std::pair<int, int> >::at<long>", "std::vector<>::at<>" },
		{ "f<(1)>(2), void (*)(a<b>)>::g", "f<>(2), void (*)(a<>)>::g" },
		{ "f<((1)>(2))>::g", "f<>::g" },
		{ "a<b>::operator<< <c>", "a<>::operator<< <>" },
		{ "a<&b::operator> >::operator->", "a<>::operator->" },
		{ "my_operator<int>", "my_operator<>" },
		{ "<Vec<T> as Drop>::drop", "<Vec<> as Drop>::drop" },
		{ "m::<impl A<B>>::call::<fn() -> u8>", "m::<impl A<>>::call::<>" },
		{ "open<ended", "open<ended" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		g_autoptr(GString) name = g_string_new(cases[i][0]);

		names__fold_templates(name);
		cr_expect_str_eq(name->str, cases[i][1]);
	}
}

static u32 innermost_by_scan(const range_index *unsorted, u64 address)
{
	const struct indexed_range *best = NULL;

	vec__for_each(range, unsorted)
		if (range->start <= address && address < range->end &&
		    (!best || range->start >= best->start))
			best = range;
	return best ? best->item : UINT32_MAX;
}

Test(symbol_ranges, agree_with_a_scan)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (u32 count = 0; count < 900; count += 7) {
		range_index index = {}, unsorted = {};
		struct range_directory directory = {};
		unsigned int shift = count % 50;

		for (u32 i = 0; i < count; i++) {
			u64 start = g_rand_int_range(random, 0, 5000);
			u64 end = start + g_rand_int_range(random, 1, i % 20 ? 30 : 2000);

			range_index__add(&index, start << shift, end << shift, i);
			range_index__add(&unsorted, start << shift, end << shift, i);
		}
		range_index__sort(&index);
		range_index__seal(&index);
		range_directory__build(&directory, &index);
		for (u64 step = 0; step < 7000; step += 13) {
			const struct indexed_range *found =
				range_index__innermost(&index, step << shift);

			cr_assert_eq(found ? found->item : UINT32_MAX,
				     innermost_by_scan(&unsorted, step << shift));
			cr_assert_eq(range_directory__innermost(&directory, &index, step << shift),
				     found);
		}
		free(directory.firsts);
		vec__release(&index);
		vec__release(&unsorted);
	}
}

static void note_size(const struct instruction *instruction, void *sizes)
{
	g_string_append_printf(sizes, "%u ", instruction->size);
}

Test(symbol_instructions, avx512_keeps_the_listing_in_step)
{
	static const u8 code[] = {
		0xc5, 0xfb, 0x93, 0xc0,				/* kmovd %k0, %eax */
		0x62, 0xf3, 0x7d, 0x20, 0x3f, 0x47, 0x01, 0x00, /* vpcmpeqb 32(%rdi), %ymm16, %k0 */
		0x62, 0xb2, 0x66, 0x20, 0x26, 0xc3,		/* vptestnmb %ymm19, %ymm19, %k0 */
		0xc3,
	};
	AUTO(disassembler) *disassembler = disassembler__new(EM_X86_64, NULL);
	g_autoptr(GString) sizes = g_string_new(NULL);

	disassembler__run(disassembler, (struct bytes){ code, sizeof(code) }, 0, note_size, sizes);
	cr_expect_str_eq(sizes->str, "4 8 6 1 ");
}

Test(symbol_table, a_function_of_a_module_ends_at_its_stubs)
{
	static const char text[] = "8000 t work\t[m]\n8100 t leave\t[m]\n";

	/* Kernels differ in whether the stubs come before the last function or after it. */
	for (u64 stubs = 0x40; stubs <= 0x140; stubs += 0x100) {
		const struct kallsyms kallsyms = { { (const u8 *)text, strlen(text) },
						   0x8000,
						   .module_stubs = 0x8000 + stubs };
		struct symbol_table table = {};

		symbol_table__add_module(&table, kallsyms, "[m]", 0x4000);
		symbol_table__seal(&table);
		for (u64 start = 0; start <= 0x100; start += 0x100) {
			cr_expect_eq(symbol_table__find(&table, start + 0x3f)->start, start);
			cr_expect_eq(!symbol_table__find(&table, start + 0x40),
				     stubs == start + 0x40);
		}
		symbol_table__release(&table);
	}
}

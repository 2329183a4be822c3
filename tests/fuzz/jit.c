// SPDX-License-Identifier: GPL-2.0-only
/* The input as a map file, as a jitdump and as kallsyms. */
#include "util/runtime/jit-table.h"
#include "util/runtime/runtime.h"
#include "util/symbol/table.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void expect_within(struct bytes part, struct bytes whole)
{
	g_assert(part.data >= whole.data && part.data + part.size <= whole.data + whole.size);
}

static void read_jit(struct bytes input)
{
	struct jit_table table = {};

	jit_table__load(&table, &(struct jit_file){ input });
	jit_table__load(&table, &(struct jit_file){ input, .times = input });
	jit_table__load(&table, &(struct jit_file){ input, .is_dump = true });
	for (u32 i = 0; i < MIN(table.functions.nr, 64); i++) {
		u64 last = table.functions.at[i].start + table.functions.at[i].size - 1;
		const struct jit_function *found = jit_table__find(&table, last, 0);
		struct bytes file;
		u32 line;

		jit_table__find(&table, last, table.functions.at[i].load_time);
		g_assert(found && last - found->start < found->size);
		expect_within(found->name, input);
		if (found->code && !runtimes__known_code(found->name, found->size))
			expect_within((struct bytes){ found->code, found->size }, input);
		if (jit_table__line(&table, found, last, &file, &line))
			expect_within(file, input);
	}
	g_assert(jit_table__whole_part(&table, &(struct jit_file){ input, true }) <= input.size);
	jit_table__release(&table);
}

static void check_table(const struct symbol_table *table)
{
	vec__for_each(range, &table->ranges)
		g_assert(range_index__innermost(&table->ranges, range->start) == range);
}

static void read_kallsyms(struct bytes input)
{
	pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct kernel_symbols kernel = {};
	struct symbol_table table = {};

	symbol_table__add_module(&table, (struct kallsyms){ input, 0x1000, true }, "[m]", 0x1000);
	symbol_table__seal(&table);
	check_table(&table);
	symbol_table__release(&table);
	kernel_symbols__open(&kernel, input, (struct kernel_anchor){ "_text", 0x1000 });
	for (u32 i = 0; i < kernel.pieces.nr; i++)
		check_table(kernel_symbols__piece(&kernel, i, &lock));
	kernel_symbols__release(&kernel);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	read_jit((struct bytes){ data, size });
	read_kallsyms((struct bytes){ data, size });
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/* The input as a map file, as a jitdump whose code is unwound, and as kallsyms. */
#include <elf.h>
#include <linux/perf_event.h>

#include "tests/fuzz/fuzz.h"
#include "util/runtime/jit-table.h"
#include "util/runtime/runtime.h"
#include "util/symbol/table.h"
#include "util/unwind/unwind.h"

#define CODE 0x10000
#define STACK 0x7f0000
#define MAX_FRAMES 8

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

static void walk_from(struct unwinder *unwinder, const struct address_space *space, u64 pc)
{
	const struct arch *arch = arch__from_elf(EM_X86_64);
	const u64 stack[] = { STACK + 16, CODE + 9, STACK + 32, CODE + 256 + 9, 0, CODE + 512 + 9 };
	struct walk_status status;
	u64 regs[64], chain[MAX_FRAMES];
	const struct unwind_sample sample = { arch,
					      space,
					      PERF_SAMPLE_REGS_ABI_64,
					      (UINT64_C(1) << arch->nr_perf_regs) - 1,
					      regs,
					      { (const u8 *)stack, sizeof(stack) } };

	for (int i = 0; i < arch->nr_perf_regs; i++)
		regs[i] = arch__from_perf(arch, i) == ARCH_PC ? pc : STACK;
	g_assert(unwinder__walk(unwinder, &sample, chain, MAX_FRAMES, &status) <= MAX_FRAMES);
	fuzz__goal("a step by an unwinding record", status.steps[WALK_EH_FRAME]);
}

static void unwind(struct bytes dump)
{
	g_autofree char *archived = NULL;
	AUTO(archive) *archive = fuzz__archive(".build-id/ab/cd/jitdump", dump, &archived);
	AUTO(object_set) *objects =
		object_set__new(&(struct object_options){ .buildid_dir = "/dev/null" }, NULL);
	AUTO(unwind_tables) *tables = unwind_tables__new(NULL);
	AUTO(unwinder) *unwinder = unwinder__new(tables);
	struct mapping code = { CODE, 2 * CODE, CODE };
	struct address_space *space = NULL;

	object_set__use_archive(objects, archive);
	code.object = object_set__add_by_identity(objects, "/tmp/perf-1.map",
						  "jit:1@0::abcd:/jit-1.dump", false);
	address_space__map(&space, &code);
	for (u64 pc = CODE; pc < CODE + 12; pc++)
		walk_from(unwinder, space, pc + (pc % 3 == 2) * 256);
	address_space__put(space);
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
	if (size)
		unwind((struct bytes){ data, size });
	read_kallsyms((struct bytes){ data, size });
	return 0;
}

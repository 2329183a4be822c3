// SPDX-License-Identifier: GPL-2.0-only
/*
 * unwind-lookup-bench ROWS...: for functions of each size, prints the size and the nanoseconds that
 * a lookup takes by decoding every row, by the lazy scan and by the index. A first line gives the
 * size from which the index is used.
 */
#include <elf.h>
#include <err.h>
#include <stdio.h>

#include "util/base/clock.h"
#include "util/sframe/section.h"
#include "util/sframe/writer.h"

#define CODE 0x1000
#define ROW_SIZE 6
#define LOOKUPS 4096
#define PASSES 15

static void write_function(struct sframe_writer *writer, u32 nr_rows)
{
	for (u64 i = 0; i < nr_rows; i++) {
		struct sframe_range range = { CODE + i * ROW_SIZE, CODE + (i + 1) * ROW_SIZE };

		/* As in real code, rows differ in the number and width of their words. */
		range.row.cfa =
			(struct sframe_rule){ 8 + i % 23 * 8, writer->abi->sp, SFRAME_FROM_REG };
		if (i % 3)
			range.row.fp = (struct sframe_rule){ -16, 0, SFRAME_FROM_CFA, true };
		if (!sframe_writer__add(writer, &range))
			errx(1, "out of memory");
	}
	if (!sframe_writer__finish(writer, 0, NULL))
		errx(1, "cannot encode the table");
}

static s32 by_decoding(struct sframe *sframe, u64 address)
{
	struct sframe_function function;
	struct sframe_row row;
	s32 offset = 0;

	sframe_table__function(sframe->tables.at, 0, &function);
	for (u32 i = 0; i < function.nr_rows; i++) {
		if (!sframe_function__read_row(&function, &function.rows, &row) ||
		    row.start > address - function.start)
			break;
		offset = row.cfa.offset;
	}
	return offset;
}

static s32 by_finding(struct sframe *sframe, u64 address)
{
	struct sframe_match match;

	return sframe__find(sframe, address, &match) == SFRAME_FOUND ? match.row.cfa.offset : 0;
}

static double time_a_lookup(struct sframe *sframe, const u32 *rows,
			    s32 (*look_up)(struct sframe *sframe, u64 address))
{
	u64 start = clock__now(CLOCK_THREAD_CPUTIME_ID);

	for (int pass = 0; pass < PASSES; pass++)
		for (int i = 0; i < LOOKUPS; i++)
			if (look_up(sframe, CODE + rows[i] * ROW_SIZE) !=
			    (s32)(8 + rows[i] % 23 * 8))
				errx(1, "row %u was not found", rows[i]);
	return (double)(clock__now(CLOCK_THREAD_CPUTIME_ID) - start) / (PASSES * LOOKUPS);
}

static void measure(u32 nr_rows)
{
	struct sframe_writer writer = { sframe_abi__from_elf(EM_X86_64, false), 3 };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	AUTO(sframe) *sframe = NULL;
	u32 rows[LOOKUPS];

	for (int i = 0; i < LOOKUPS; i++)
		rows[i] = g_rand_int_range(random, 0, nr_rows);
	write_function(&writer, nr_rows);
	sframe = sframe__open(&(struct sframe_source){ { writer.out.at, writer.out.nr } }, NULL);
	printf("%u %.1f", nr_rows, time_a_lookup(sframe, rows, by_decoding));
	sframe->index_threshold = UINT32_MAX;
	printf(" %.1f", time_a_lookup(sframe, rows, by_finding));
	sframe->index_threshold = 0;
	printf(" %.1f\n", time_a_lookup(sframe, rows, by_finding));
	sframe_writer__release(&writer);
}

int main(int argc, char **argv)
{
	printf("%d\n", SFRAME_INDEX_THRESHOLD);
	for (int i = 1; i < argc; i++)
		measure(atoi(argv[i]));
	return 0;
}

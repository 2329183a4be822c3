// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input is a byte of flags, a byte that gives the size of .eh_frame_hdr, that section, and then
 * the frames. It serves as the stack too.
 */
#include "util/cfi/evaluate.h"

#define ADDRESS 0x2000
#define MAX_LOOKUPS 500

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void apply_row(const struct cfi_row *row, struct cfi_context *context)
{
	u64 value;

	cfi__find_cfa(context, row->cfa);
	for (u8 reg = 0; reg < ARCH_NR_REGS; reg++)
		cfi__recover(context, row->regs[reg], reg, &value);
}

static void run_entry(struct cfi_rows *rows, u64 address, struct cfi_context *context, u32 *budget)
{
	if (!cfi_rows__start(rows, context->arch))
		return;
	for (; *budget && address < rows->entry.end && cfi_rows__seek(rows, address); --*budget) {
		g_assert(rows->start <= address && address < rows->end);
		apply_row(&rows->row, context);
		address = rows->end;
	}
}

static void run_table(const struct cfi_table *table, struct cfi_context *context)
{
	u32 budget = MAX_LOOKUPS;
	struct cfi_rows rows;

	for (u64 address = 0, i = 0; i < MAX_LOOKUPS && address < UINT64_MAX; i++) {
		if (cfi_table__find(table, address, &rows.entry) == CFI_FOUND)
			run_entry(&rows, address, context, &budget);
		g_assert(rows.entry.end > address);
		address = rows.entry.end;
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor input = cursor__make(data, size, false);
	u8 flags = cursor__u8(&input);
	struct cursor header = cursor__split(&input, cursor__u8(&input));
	const struct cfi_sections sections = {
		.frames = { input.at, cursor__left(&input) },
		.frames_address = ADDRESS + cursor__left(&header),
		.search_table = { header.at, cursor__left(&header) },
		.search_table_address = ADDRESS,
		.is_debug_frame = flags & 1,
		.swap = flags & 2,
	};
	AUTO(cfi_table) *table = cfi_table__new(&sections);

	run_table(table,
		  &(struct cfi_context){
			  .arch = flags & 4 ? &arch_arm64 : &arch_x86_64,
			  .registers = &(struct registers){ .known = 0x1ffff00ff },
			  .memory = &(struct memory){ { data, size }, .swap = sections.swap },
			  .sections = &sections });
	return 0;
}

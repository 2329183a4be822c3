// SPDX-License-Identifier: GPL-2.0-only
/*
 * unwind-rules FILE: compares the row for every address of the code with libdw's, and the rules
 * that are enumerated with those that are looked up. Prints counts, and each difference.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <err.h>
#include <stdio.h>

#include "util/unwind/lookup.h"

struct check {
	struct object_tables *tables;
	Dwarf_CFI *cfi;
	struct lookup running;
	/* Converts libdw's row to ours. */
	struct cfi_row expected;
	u64 expected_end;
	bool has_row;
	u64 addresses, rows, differences;
};

static struct cfi_rule from_operations(const Dwarf_Op *op, size_t count, bool is_cfa)
{
	bool is_value = is_cfa || op[count - 1].atom == DW_OP_stack_value;
	bool from_cfa = op->atom == DW_OP_call_frame_cfa;

	count -= from_cfa + (is_value && !is_cfa);
	op += from_cfa;
	if (from_cfa && (!count || (count == 1 && op->atom == DW_OP_plus_uconst)))
		return (struct cfi_rule){ count ? op->number : 0,
					  is_value ? CFI_CFA_PLUS : CFI_AT_CFA };
	if (count == 1 && (op->atom == DW_OP_regx || op->atom == DW_OP_bregx))
		return (struct cfi_rule){ op->number2, CFI_REG_PLUS, op->number };
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31 &&
	    (count == 1 || (is_value && count == 2 && op[1].atom == DW_OP_deref)))
		return (struct cfi_rule){ op->number,
					  is_value && count == 1 ? CFI_REG_PLUS : CFI_AT_REG,
					  op->atom - DW_OP_breg0 };
	return (struct cfi_rule){ .form = is_value ? CFI_EXPRESSION : CFI_AT_EXPRESSION };
}

static void ask_libdw(struct check *check, u64 address)
{
	Dwarf_Op room[3], *operations;
	Dwarf_Frame *frame;
	Dwarf_Addr start;
	size_t count;

	check->has_row = !dwarf_cfi_addrframe(check->cfi, address, &frame);
	if (!check->has_row)
		return;
	check->rows++;
	check->expected.ra_reg =
		dwarf_frame_info(frame, &start, &check->expected_end, &check->expected.signal);
	dwarf_frame_cfa(frame, &operations, &count);
	check->expected.cfa = from_operations(operations, count, true);
	for (int reg = 0; reg < ARCH_PC; reg++) {
		dwarf_frame_register(frame, reg, room, &operations, &count);
		check->expected.regs[reg] =
			count ? from_operations(operations, count, false) :
				(struct cfi_rule){ .form = operations ? CFI_UNDEFINED : CFI_SAME };
	}
	free(frame);
}

/* Where the table gives no rule, libdw fills in the ABI's. */
static bool agrees(struct cfi_rule ours, struct cfi_rule theirs, bool is_sp)
{
	if (ours.form == CFI_UNSET)
		return theirs.form == CFI_SAME || theirs.form == CFI_UNDEFINED ||
		       (is_sp && theirs.form == CFI_CFA_PLUS);
	if (ours.form == CFI_EXPRESSION || ours.form == CFI_AT_EXPRESSION)
		return ours.form == theirs.form;
	return cfi_rule__equal(ours, theirs);
}

static bool row_agrees(const struct check *check, const struct cfi_row *row)
{
	if (!row || !check->has_row)
		return !row && !check->has_row;
	for (int reg = 0; reg < ARCH_PC; reg++)
		if (!agrees(row->regs[reg], check->expected.regs[reg],
			    reg == check->tables->arch->sp))
			return false;
	return agrees(row->cfa, check->expected.cfa, false) &&
	       row->signal == check->expected.signal && row->ra_reg == check->expected.ra_reg;
}

static void differs(struct check *check, const char *what, u64 address)
{
	printf("%s differs at %#" PRIx64 "\n", what, address);
	check->differences++;
}

static void check_row(struct check *check, u64 address)
{
	lookup__find(&check->running, check->tables, address, PLT_AND_EH_FRAME);
	if (check->running.origin == ROW_PLT)
		return;
	if (address >= check->expected_end)
		ask_libdw(check, address);
	if (!row_agrees(check, check->running.row))
		differs(check, "row", address);
	check->addresses += check->has_row;
}

static void check_rule(struct check *check, u64 address, const struct unwind_rule *rule)
{
	struct unwind_rule found;
	struct lookup fresh;

	lookup__init(&fresh);
	lookup__find(&fresh, check->tables, address, SFRAME_FIRST);
	found = lookup__rule(&fresh);
	if (memcmp(&found, rule, sizeof(found)))
		differs(check, "rule", address);
}

static bool check_range(u64 start, u64 end, const struct unwind_rule *rule, void *context)
{
	struct check *check = context;
	u64 address = object__address(check->tables->object, start);

	check_rule(check, address, rule);
	check_rule(check, address + (end - start) / 2, rule);
	check_rule(check, address + (end - start) - 1, rule);
	for (u64 i = 0; i < end - start; i++)
		check_row(check, address + i);
	return true;
}

int main(int argc, char **argv)
{
	AUTO(object_set) *objects = object_set__new(NULL, NULL);
	AUTO(unwind_tables) *tables = unwind_tables__new(NULL);
	struct object *object = object_set__open(objects, argv[1], NULL);
	struct check check = {};
	Elf *elf;

	if (!object)
		errx(1, "cannot open %s", argv[1]);
	check.tables = unwind_tables__get(tables, object);
	elf_version(EV_CURRENT);
	elf = elf_memory((char *)check.tables->image->file.data, check.tables->image->file.size);
	check.cfi = dwarf_getcfi_elf(elf);
	unwind_tables__for_each_rule(tables, object, check_range, &check);
	printf("%" PRIu64 " addresses %" PRIu64 " rows %" PRIu64 " differences\n", check.addresses,
	       check.rows, check.differences);
	dwarf_cfi_end(check.cfi);
	elf_end(elf);
	return 0;
}

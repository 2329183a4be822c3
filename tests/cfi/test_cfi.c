// SPDX-License-Identifier: GPL-2.0-only
/* Tests DWARF that compilers rarely write. Their usual output is compared with libdw elsewhere. */
#include <criterion/criterion.h>
#include <dwarf.h>

#include "util/cfi/evaluate.h"

#define BYTES(...) ((struct bytes){ (const u8[]){ __VA_ARGS__ }, sizeof((u8[]){ __VA_ARGS__ }) })
#define START 0x100
#define RBX 3
#define RSP 7
#define STACK 0x8000

struct fixture {
	u8 frames[256];
	struct cfi_sections sections;
	struct cfi_rows rows;
};

/* A little-endian .debug_frame of version 4 in the 64-bit format, with one function. */
static bool run_to(struct fixture *fixture, struct bytes instructions, u64 address)
{
	static const u8 cie[] = { 255, 255, 255, 255, 18,  0, 0, 0, 0, 0, 0,	0,  255,  255, 255,
				  255, 255, 255, 255, 255, 4, 0, 8, 0, 1, 0x78, 16, 0x0c, RSP, 8 };
	u8 *fde = fixture->frames + sizeof(cie);
	AUTO(cfi_table) *table = NULL;

	memset(fixture->frames, 0, sizeof(fixture->frames));
	memcpy(fixture->frames, cie, sizeof(cie));
	fde[0] = 20 + instructions.size;
	fde[9] = START >> 8;
	fde[16] = 0x40;
	memcpy(fde + 24, instructions.data, instructions.size);
	fixture->sections = (struct cfi_sections){ { fixture->frames, sizeof(fixture->frames) },
						   .is_debug_frame = true,
						   .swap = HOST_BIG_ENDIAN };
	table = cfi_table__new(&fixture->sections);
	cr_assert_eq(cfi_table__find(table, address, &fixture->rows.entry), CFI_FOUND);
	fixture->rows.entry.sections = &fixture->sections;
	return cfi_rows__start(&fixture->rows, &arch_x86_64) &&
	       cfi_rows__seek(&fixture->rows, address);
}

static bool gives_rbx(struct bytes instructions, enum cfi_form form, s32 offset)
{
	struct fixture fixture;

	return run_to(&fixture, instructions, START) && fixture.rows.row.regs[RBX].form == form &&
	       fixture.rows.row.regs[RBX].offset == offset;
}

Test(cfi, every_form_of_register_rule_is_read)
{
	cr_assert(gives_rbx(BYTES(DW_CFA_offset_extended, RBX, 2), CFI_AT_CFA, -16));
	cr_assert(gives_rbx(BYTES(DW_CFA_offset_extended_sf, RBX, 0x7e), CFI_AT_CFA, 16));
	cr_assert(gives_rbx(BYTES(DW_CFA_GNU_negative_offset_extended, RBX, 2), CFI_AT_CFA, 16));
	cr_assert(gives_rbx(BYTES(DW_CFA_val_offset, RBX, 1), CFI_CFA_PLUS, -8));
	cr_assert(gives_rbx(BYTES(DW_CFA_val_offset_sf, RBX, 0x7f), CFI_CFA_PLUS, 8));
	cr_assert(gives_rbx(BYTES(DW_CFA_same_value, RBX), CFI_SAME, 0));
	cr_assert(gives_rbx(BYTES(DW_CFA_val_expression, RBX, 2, DW_OP_breg7, 9), CFI_REG_PLUS, 9));
	cr_assert(gives_rbx(BYTES(DW_CFA_offset | RBX, 2, DW_CFA_restore_extended, RBX), CFI_UNSET,
			    0));
}

Test(cfi, a_row_holds_from_its_location_to_the_next)
{
	struct bytes code =
		BYTES(DW_CFA_set_loc, 4, 1, 0, 0, 0, 0, 0, 0, DW_CFA_def_cfa_offset_sf, 0x7c,
		      DW_CFA_advance_loc4, 9, 0, 0, 0, DW_CFA_def_cfa_sf, RBX, 0x7e);
	struct fixture fixture;
	const struct cfi_rows *rows = &fixture.rows;

	cr_assert(run_to(&fixture, code, START + 12));
	cr_assert(rows->start == START + 4 && rows->end == START + 13 &&
		  rows->row.cfa.offset == 32);
	cr_assert(cfi_rows__seek(&fixture.rows, START + 13));
	cr_assert(rows->end == START + 0x40 && rows->row.cfa.reg == RBX &&
		  rows->row.cfa.offset == 16);
}

Test(cfi, damaged_instructions_give_no_row)
{
	u8 remembering[CFI_MAX_REMEMBERED + 1];
	struct fixture fixture;

	memset(remembering, DW_CFA_remember_state, sizeof(remembering));
	cr_assert(run_to(&fixture, (struct bytes){ remembering, CFI_MAX_REMEMBERED }, START));
	cr_assert_not(run_to(&fixture, (struct bytes){ remembering, sizeof(remembering) }, START));
	cr_assert_not(run_to(&fixture, BYTES(DW_CFA_restore_state), START));
	cr_assert_not(run_to(&fixture, BYTES(DW_CFA_def_cfa, RSP), START));
	cr_assert_not(run_to(&fixture, BYTES(DW_CFA_def_cfa_offset, 128, 128, 128, 128, 8), START));
	cr_assert_not(run_to(&fixture, BYTES(DW_CFA_AARCH64_negate_ra_state), START));
	cr_assert_not(run_to(&fixture, BYTES(0x3f, 0), START));
}

/* The stack holds the bytes 1 to 16, and only the stack pointer is known. */
static enum cfi_value evaluate(struct bytes expression, u64 *value)
{
	const struct memory stack = { BYTES(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16),
				      STACK, HOST_BIG_ENDIAN };
	u8 code[64] = { DW_CFA_def_cfa_expression, expression.size };
	struct registers registers = {};
	struct fixture fixture;
	struct cfi_context context = { &arch_x86_64, &registers, &stack, &fixture.sections };
	enum cfi_value state;

	registers__set(&registers, RSP, STACK);
	memcpy(code + 2, expression.data, expression.size);
	cr_assert(run_to(&fixture, (struct bytes){ code, expression.size + 2 }, START));
	state = cfi__find_cfa(&context, fixture.rows.row.cfa);
	*value = context.cfa;
	return state;
}

#define YIELDS(expected, ...)                                                                      \
	cr_assert(evaluate(BYTES(__VA_ARGS__), &value) == CFI_KNOWN && value == (u64)(expected))
#define FAILS(state, ...) cr_assert_eq(evaluate(BYTES(__VA_ARGS__), &value), state)

Test(cfi, expressions_compute)
{
	u64 value;

	YIELDS(-3, DW_OP_const1s, 0xf9, DW_OP_lit2, DW_OP_div);
	YIELDS(-4, DW_OP_const2s, 0xf9, 0xff, DW_OP_lit1, DW_OP_shra);
	YIELDS(INT64_MIN, DW_OP_lit1, DW_OP_constu, 63, DW_OP_shl, DW_OP_consts, 0x7f, DW_OP_div);
	YIELDS(7, DW_OP_lit7, DW_OP_neg, DW_OP_abs);
	YIELDS(1, DW_OP_lit0, DW_OP_not, DW_OP_lit0, DW_OP_lt);
	YIELDS(2, DW_OP_lit17, DW_OP_lit5, DW_OP_mod);
	YIELDS(2, DW_OP_lit3, DW_OP_lit5, DW_OP_swap, DW_OP_minus);
	YIELDS(4, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_minus, DW_OP_minus);
	YIELDS(4, DW_OP_lit4, DW_OP_lit5, DW_OP_lit6, DW_OP_pick, 2);
	YIELDS(9, DW_OP_lit9, DW_OP_lit1, DW_OP_bra, 1, 0, DW_OP_lit8);
	YIELDS(8, DW_OP_lit9, DW_OP_lit0, DW_OP_bra, 1, 0, DW_OP_lit8);
	YIELDS(0x0302, DW_OP_bregx, RSP, 1, DW_OP_deref_size, 2);
	YIELDS(0x100f0e0d0c0b0a11, DW_OP_breg7, 8, DW_OP_deref, DW_OP_plus_uconst, 8);
}

Test(cfi, expressions_say_why_they_fail)
{
	u64 value;

	FAILS(CFI_LOST_REGISTER, DW_OP_breg3, 0, DW_OP_lit1, DW_OP_plus);
	FAILS(CFI_UNREADABLE, DW_OP_breg7, 9, DW_OP_deref, DW_OP_nop);
	cr_assert_eq(value, STACK + 9);
	FAILS(CFI_BAD_RULE, DW_OP_lit1, DW_OP_lit0, DW_OP_div);
	FAILS(CFI_BAD_RULE, DW_OP_lit1, DW_OP_plus);
	FAILS(CFI_BAD_RULE, DW_OP_skip, 0xfd, 0xff);
	FAILS(CFI_BAD_RULE, DW_OP_lit1, DW_OP_skip, 0xfc, 0xff);
	FAILS(CFI_BAD_RULE, DW_OP_lit1, DW_OP_skip, 1, 0);
}

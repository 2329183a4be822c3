// SPDX-License-Identifier: GPL-2.0-only
#include "util/cfi/row.h"

#include <dwarf.h>

#define OPERAND_MASK 0x3f
#define CFA_NEGATE_RA_STATE_WITH_PC 0x2c

static u8 tracked(u64 reg)
{
	return reg < ARCH_PC ? reg : ARCH_NO_REG;
}

/* An offset that does not fit marks the instructions as damaged. */
static struct cfi_rule make_rule(struct cursor *code, enum cfi_form form, u64 reg, s64 offset)
{
	code->overrun |= offset != (s32)offset;
	return (struct cfi_rule){ .form = form, .reg = tracked(reg), .offset = offset };
}

static inline void set_rule(struct cfi_rows *rows, u64 column, struct cfi_rule rule)
{
	if (column < ARCH_PC)
		rows->row.regs[column] = rule;
	if (column == rows->entry.ra_column)
		rows->row.regs[ARCH_PC] = rule;
}

static void restore_rule(struct cfi_rows *rows, u64 column)
{
	set_rule(rows, column, rows->initial.regs[MIN(column, ARCH_PC)]);
}

static inline s64 scaled(const struct cfi_rows *rows, u64 factor)
{
	return factor * (u64)rows->entry.data_align;
}

static inline void set_offset(struct cfi_rows *rows, struct cursor *code, u64 column,
			      enum cfi_form form, u64 factor)
{
	set_rule(rows, column, make_rule(code, form, 0, scaled(rows, factor)));
}

/* @load says that the expression gives the value's address. */
static struct cfi_rule read_expression(const struct cfi_rows *rows, struct cursor *code, bool load)
{
	s64 place = code->at - rows->entry.sections->frames.data;
	struct cursor expression = cursor__split(code, cursor__uleb128(code));
	u8 reg = cursor__u8(&expression) - DW_OP_breg0;
	s64 offset = cursor__sleb128(&expression);
	bool deref = !load && cursor__left(&expression) == 1 && *expression.at == DW_OP_deref;

	if (reg < ARCH_PC && !expression.overrun && cursor__left(&expression) == deref)
		return make_rule(code, load || deref ? CFI_AT_REG : CFI_REG_PLUS, reg, offset);
	return make_rule(code, load ? CFI_AT_EXPRESSION : CFI_EXPRESSION, 0, place);
}

static void define_cfa(struct cfi_row *row, struct cursor *code, u64 reg, s64 offset)
{
	row->cfa = row->plain_cfa = make_rule(code, CFI_REG_PLUS, reg, offset);
}

/* An expression stays in force, except that GCC 12 means to end that of an SVE frame this way. */
static inline void define_cfa_offset(struct cfi_rows *rows, struct cursor *code, s64 offset)
{
	struct cfi_row *row = &rows->row;

	row->plain_cfa = make_rule(code, CFI_REG_PLUS, row->plain_cfa.reg, offset);
	if (row->cfa.form == CFI_REG_PLUS || rows->arch->vector_length)
		row->cfa = row->plain_cfa;
}

/* Runs one of the instructions whose first operand is a register. */
static bool run_for_register(struct cfi_rows *rows, struct cursor *code, u8 opcode)
{
	u64 reg = cursor__uleb128(code);

	switch (opcode) {
	case DW_CFA_def_cfa:
		define_cfa(&rows->row, code, reg, cursor__uleb128(code));
		return true;
	case DW_CFA_def_cfa_sf:
		define_cfa(&rows->row, code, reg, scaled(rows, cursor__sleb128(code)));
		return true;
	case DW_CFA_def_cfa_register:
		define_cfa(&rows->row, code, reg, rows->row.plain_cfa.offset);
		return true;
	case DW_CFA_offset_extended:
		set_offset(rows, code, reg, CFI_AT_CFA, cursor__uleb128(code));
		return true;
	case DW_CFA_offset_extended_sf:
		set_offset(rows, code, reg, CFI_AT_CFA, cursor__sleb128(code));
		return true;
	case DW_CFA_GNU_negative_offset_extended:
		set_offset(rows, code, reg, CFI_AT_CFA, -cursor__uleb128(code));
		return true;
	case DW_CFA_val_offset:
		set_offset(rows, code, reg, CFI_CFA_PLUS, cursor__uleb128(code));
		return true;
	case DW_CFA_val_offset_sf:
		set_offset(rows, code, reg, CFI_CFA_PLUS, cursor__sleb128(code));
		return true;
	case DW_CFA_restore_extended:
		restore_rule(rows, reg);
		return true;
	case DW_CFA_undefined:
	case DW_CFA_same_value:
		set_rule(rows, reg,
			 make_rule(code, opcode == DW_CFA_undefined ? CFI_UNDEFINED : CFI_SAME, 0,
				   0));
		return true;
	case DW_CFA_register:
		set_rule(rows, reg, make_rule(code, CFI_REG_PLUS, cursor__uleb128(code), 0));
		return true;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		set_rule(rows, reg, read_expression(rows, code, opcode == DW_CFA_expression));
		return true;
	default:
		return false;
	}
}

static inline void advance(struct cfi_rows *rows, u64 units)
{
	u64 distance;

	if (__builtin_mul_overflow(units, rows->entry.code_align, &distance) ||
	    __builtin_add_overflow(rows->end, distance, &rows->end))
		rows->end = UINT64_MAX;
}

static bool set_location(struct cfi_rows *rows, struct cursor *code)
{
	const struct cfi_sections *sections = rows->entry.sections;
	u64 before = rows->end;

	rows->end = cfi__read_pointer(code, rows->entry.pointer_encoding, sections->frames.data,
				      sections->frames_address);
	return rows->end >= before;
}

static bool run_extended(struct cfi_rows *rows, struct cursor *code, u8 opcode)
{
	switch (opcode) {
	case DW_CFA_nop:
		return true;
	case DW_CFA_advance_loc1:
		advance(rows, cursor__u8(code));
		return true;
	case DW_CFA_advance_loc2:
		advance(rows, cursor__u16(code));
		return true;
	case DW_CFA_advance_loc4:
		advance(rows, cursor__u32(code));
		return true;
	case DW_CFA_set_loc:
		return set_location(rows, code);
	case DW_CFA_def_cfa_offset:
		define_cfa_offset(rows, code, cursor__uleb128(code));
		return true;
	case DW_CFA_def_cfa_offset_sf:
		define_cfa_offset(rows, code, scaled(rows, cursor__sleb128(code)));
		return true;
	case DW_CFA_def_cfa_expression:
		rows->row.cfa = read_expression(rows, code, false);
		return true;
	case DW_CFA_remember_state:
		if (rows->nr_remembered == CFI_MAX_REMEMBERED)
			return false;
		rows->remembered[rows->nr_remembered++] = rows->row;
		return true;
	case DW_CFA_restore_state:
		if (!rows->nr_remembered)
			return false;
		rows->row = rows->remembered[--rows->nr_remembered];
		return true;
	case DW_CFA_GNU_args_size:
		cursor__uleb128(code);
		return true;
	case DW_CFA_AARCH64_negate_ra_state:
	case CFA_NEGATE_RA_STATE_WITH_PC:
		rows->row.ra_signed = !rows->row.ra_signed;
		return rows->arch->signature_masks[0];
	default:
		return run_for_register(rows, code, opcode);
	}
}

/* Runs until the location, which is kept in rows->end, has passed @address. */
static bool run(struct cfi_rows *rows, struct cursor *code, u64 address)
{
	while (rows->end <= address && cursor__left(code)) {
		u8 opcode = *code->at++, operand = opcode & OPERAND_MASK;

		rows->start = rows->end;
		if (opcode - operand == DW_CFA_advance_loc)
			advance(rows, operand);
		else if (opcode - operand == DW_CFA_offset)
			set_offset(rows, code, operand, CFI_AT_CFA, cursor__uleb128(code));
		else if (opcode - operand == DW_CFA_restore)
			restore_rule(rows, operand);
		else if (!run_extended(rows, code, opcode))
			return false;
	}
	return !code->overrun;
}

bool cfi_rows__start(struct cfi_rows *rows, const struct arch *arch)
{
	rows->arch = arch;
	rows->nr_remembered = 0;
	rows->end = 0;
	rows->row = (struct cfi_row){ .ra_reg = tracked(rows->entry.ra_column),
				      .signal = rows->entry.signal,
				      .plain_cfa.reg = ARCH_NO_REG };
	rows->initial = rows->row;
	if (!run(rows, &rows->entry.initial_instructions, 0) || rows->end)
		return false;
	rows->initial = rows->row;
	rows->start = rows->end = rows->entry.start;
	return true;
}

bool cfi_rows__seek(struct cfi_rows *rows, u64 address)
{
	if (!run(rows, &rows->entry.instructions, address))
		return false;
	if (rows->end <= address) {
		rows->start = rows->end;
		rows->end = rows->entry.end;
	}
	rows->end = MIN(rows->end, rows->entry.end);
	return true;
}

struct cfi_rule cfi_rule__simplify(struct cfi_rule rule, u8 reg)
{
	if (cfi_rule__keeps_value(rule) ||
	    (rule.form == CFI_REG_PLUS && rule.reg == reg && !rule.offset))
		return (struct cfi_rule){};
	return rule;
}

struct cfi_rule cfi_row__ra_rule(const struct cfi_row *row)
{
	if (cfi_rule__keeps_value(row->regs[ARCH_PC]))
		return (struct cfi_rule){ .form = CFI_REG_PLUS, .reg = row->ra_reg };
	return row->regs[ARCH_PC];
}

bool cfi_row__has_usual_sp(const struct cfi_row *row, const struct arch *arch)
{
	struct cfi_rule sp = row->regs[arch->sp];

	/*
	 * s390x saves sp in every frame. Outside signal frames, the saved value agrees with the
	 * CFA.
	 */
	if (arch->cfa_bias)
		return sp.form == CFI_UNSET || !row->signal;
	return sp.form == CFI_UNSET || (sp.form == CFI_CFA_PLUS && !sp.offset) ||
	       cfi_rule__equal(sp, row->cfa);
}

/* SPDX-License-Identifier: GPL-2.0-only */
/* Running an entry's instructions, which gives a row of rules for each range of its code. */
#ifndef PERFSF_CFI_ROW_H
#define PERFSF_CFI_ROW_H

#include "arch/arch.h"
#include "util/cfi/table.h"

#define CFI_MAX_REMEMBERED 16

/* Expressions that amount to one of the simpler forms are given in that form. */
enum cfi_form {
	/* No rule: the ABI says whether the register has kept its value. */
	CFI_UNSET,
	CFI_SAME,
	CFI_UNDEFINED,
	CFI_CFA_PLUS,
	CFI_AT_CFA,
	CFI_REG_PLUS,
	CFI_AT_REG,
	/* The offset is that of the expression's length in its section. */
	CFI_EXPRESSION,
	CFI_AT_EXPRESSION,
};

struct cfi_rule {
	s32 offset;
	u8 form;
	/* ARCH_NO_REG for one that is not tracked. */
	u8 reg;
};

struct cfi_row {
	struct cfi_rule cfa;
	/* The return address's rule is at ARCH_PC, and also at its column if that is a register. */
	struct cfi_rule regs[ARCH_NR_REGS];
	/* The register that holds the return address while it has no rule. */
	u8 ra_reg;
	bool ra_signed;
	bool signal;
	/* The last register and offset given for the CFA, which outlast an expression. */
	struct cfi_rule plain_cfa;
};

struct cfi_rows {
	struct cfi_row row;
	/* Where @row holds. */
	u64 start, end;
	struct cfi_entry entry;

	/* Private. */
	const struct arch *arch;
	u32 nr_remembered;
	struct cfi_row initial, remembered[CFI_MAX_REMEMBERED];
};

/* Stands before the first row of rows->entry. False if its instructions are damaged. */
bool cfi_rows__start(struct cfi_rows *rows, const struct arch *arch);
/* Moves on to the row for @address, from rows->start up to the entry's end. False likewise. */
bool cfi_rows__seek(struct cfi_rows *rows, u64 address);

static inline bool cfi_rule__keeps_value(struct cfi_rule rule)
{
	return rule.form == CFI_UNSET || rule.form == CFI_SAME;
}

/* Not for expressions. */
static inline bool cfi_rule__equal(struct cfi_rule a, struct cfi_rule b)
{
	bool has_reg = a.form == CFI_REG_PLUS || a.form == CFI_AT_REG;

	return a.form == b.form && a.offset == b.offset && (!has_reg || a.reg == b.reg);
}

/* Turns every way of saying that @reg keeps its value into no rule. */
struct cfi_rule cfi_rule__simplify(struct cfi_rule rule, u8 reg);
/* The return address's rule, naming its register where it has none. */
struct cfi_rule cfi_row__ra_rule(const struct cfi_row *row);
/* Whether the caller's stack pointer follows from the CFA. */
bool cfi_row__has_usual_sp(const struct cfi_row *row, const struct arch *arch);

#endif

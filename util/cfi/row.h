/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs an entry's instructions, which give a row of rules for each range of its code. */
#ifndef PERFSF_CFI_ROW_H
#define PERFSF_CFI_ROW_H

#include "arch/arch.h"
#include "util/cfi/table.h"

#define CFI_MAX_REMEMBERED 16

/* Expressions that amount to one of the simpler forms are given in that form. */
enum cfi_form {
	/* There is no rule, so the ABI says whether the register has kept its value. */
	CFI_UNSET,
	CFI_SAME,
	CFI_UNDEFINED,
	CFI_CFA_PLUS,
	CFI_AT_CFA,
	CFI_REG_PLUS,
	CFI_AT_REG,
	/*
	 * The rule's offset locates the expression, which starts with its length, in the section.
	 */
	CFI_EXPRESSION,
	CFI_AT_EXPRESSION,
};

struct cfi_rule {
	s32 offset;
	u8 form;
	/* This is ARCH_NO_REG for a register that the walk does not track. */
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
	/*
	 * The last register and offset given for the CFA. They are kept while an expression defines
	 * it.
	 */
	struct cfi_rule plain_cfa;
};

struct cfi_rows {
	struct cfi_row row;
	/* @row applies to this range of addresses. */
	u64 start, end;
	struct cfi_entry entry;

	/* The remaining fields are private. */
	const struct arch *arch;
	u32 nr_remembered;
	struct cfi_row initial, remembered[CFI_MAX_REMEMBERED];
};

/* Prepares to read the rows of rows->entry. Returns false if its instructions are damaged. */
bool cfi_rows__start(struct cfi_rows *rows, const struct arch *arch);
/*
 * Advances to the row for @address, which must lie between rows->start and the entry's end. Returns
 * false if the instructions are damaged.
 */
bool cfi_rows__seek(struct cfi_rows *rows, u64 address);

static inline bool cfi_rule__keeps_value(struct cfi_rule rule)
{
	return rule.form == CFI_UNSET || rule.form == CFI_SAME;
}

/* This cannot compare expressions. */
static inline bool cfi_rule__equal(struct cfi_rule a, struct cfi_rule b)
{
	bool has_reg = a.form == CFI_REG_PLUS || a.form == CFI_AT_REG;

	return a.form == b.form && a.offset == b.offset && (!has_reg || a.reg == b.reg);
}

/* Returns CFI_UNSET for any rule which says that @reg keeps its value. */
struct cfi_rule cfi_rule__simplify(struct cfi_rule rule, u8 reg);
/* Returns the rule for the return address. If there is none, the result names its register. */
struct cfi_rule cfi_row__ra_rule(const struct cfi_row *row);
/* Tells whether the caller's stack pointer can be computed from the CFA alone. */
bool cfi_row__has_usual_sp(const struct cfi_row *row, const struct arch *arch);

#endif

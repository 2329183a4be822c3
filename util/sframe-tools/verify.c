// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe-tools/verify.h"

#define AGREES NR_FINDING_KINDS

struct sframe_verification {
	const struct inspected_file *input;
	struct findings *findings;
};

static bool is_expression(struct cfi_rule rule)
{
	return rule.form == CFI_EXPRESSION || rule.form == CFI_AT_EXPRESSION;
}

static bool same_place(struct cfi_rule a, struct cfi_rule b, u8 reg)
{
	return cfi_rule__equal(cfi_rule__simplify(a, reg), cfi_rule__simplify(b, reg));
}

static enum finding_kind classify(const struct arch *arch, const struct cfi_row *reference,
				  const struct cfi_row *row, u8 version)
{
	struct cfi_rule ra = reference->regs[ARCH_PC], fp = reference->regs[arch->fp];

	if (ra.form == CFI_UNDEFINED || row->regs[ARCH_PC].form == CFI_UNDEFINED)
		return ra.form == row->regs[ARCH_PC].form ? AGREES : FINDING_WRONG;
	if (is_expression(reference->cfa) || is_expression(ra) || is_expression(fp))
		return FINDING_UNCHECKED;
	if (!cfi_rule__equal(reference->cfa, row->cfa) || !cfi_row__has_usual_sp(reference, arch) ||
	    !same_place(cfi_row__ra_rule(reference), row->regs[ARCH_PC], arch->ra) ||
	    reference->ra_signed != row->ra_signed ||
	    (fp.form != CFI_UNDEFINED && !same_place(fp, row->regs[arch->fp], arch->fp)))
		return FINDING_WRONG;
	if (reference->signal == row->signal)
		return AGREES;
	return version < 3 ? FINDING_UNMARKED : FINDING_WRONG;
}

static void compare(const struct arch *arch, const struct reference_range *range,
		    const struct sframe_match *match, struct finding *finding)
{
	struct cfi_row row;

	if (!range->row) {
		finding->kind = FINDING_UNCHECKED;
		finding->function = match->function.start;
		return;
	}
	cfi_row__from_sframe(&row, arch, match);
	finding->kind = classify(arch, range->row, &row, match->function.table->version);
	if (finding->kind != FINDING_WRONG)
		return;
	finding->sframe = cfi_row__describe(&row, arch);
	finding->reference = cfi_row__describe(range->row, arch);
}

static bool verify_range(const struct reference_range *range, void *context)
{
	const struct sframe_verification *verification = context;
	const struct inspected_file *input = verification->input;
	struct sframe_match match;

	for (u64 at = range->start; at < range->end; at = match.end) {
		bool has_row = sframe__find(input->sframe, at, &match) == SFRAME_FOUND;
		struct finding finding = { FINDING_MISSING, at, MIN(match.end, range->end),
					   range->function };

		if (has_row)
			compare(input->dwarf->arch, range, &match, &finding);
		else if (!range->row)
			continue;
		if (finding.kind == AGREES)
			verification->findings->good_bytes += finding.end - at;
		else if (!findings__add(verification->findings, &finding))
			return false;
	}
	return true;
}

bool inspected_file__verify(struct inspected_file *input, struct findings *findings, GError **err)
{
	struct sframe_verification verification = { input, findings };

	if (!inspected_file__need_sframe(input, err) ||
	    !inspected_file__need_eh_frame(input, err) ||
	    !sframe__visit(input->sframe, &(struct sframe_visitor){}, NULL, err))
		return false;
	if (!sframe__is_for(input->sframe, input->image->machine, err))
		return false;
	return inspected_file__for_each_range(input, verify_range, &verification) ||
	       fail_memory(err);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe-tools/verify.h"

#define AGREES NR_FINDING_KINDS

struct verification {
	const struct subject *subject;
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

static enum finding_kind judge(const struct arch *arch, const struct cfi_row *truth,
			       const struct cfi_row *row, u8 version)
{
	struct cfi_rule ra = truth->regs[ARCH_PC], fp = truth->regs[arch->fp];

	if (ra.form == CFI_UNDEFINED || row->regs[ARCH_PC].form == CFI_UNDEFINED)
		return ra.form == row->regs[ARCH_PC].form ? AGREES : FINDING_WRONG;
	if (is_expression(truth->cfa) || is_expression(ra) || is_expression(fp))
		return FINDING_UNCHECKED;
	if (!cfi_rule__equal(truth->cfa, row->cfa) || !cfi_row__has_usual_sp(truth, arch) ||
	    !same_place(cfi_row__ra_rule(truth), row->regs[ARCH_PC], arch->ra) ||
	    truth->ra_signed != row->ra_signed ||
	    (fp.form != CFI_UNDEFINED && !same_place(fp, row->regs[arch->fp], arch->fp)))
		return FINDING_WRONG;
	if (truth->signal == row->signal)
		return AGREES;
	return version < 3 ? FINDING_UNMARKED : FINDING_WRONG;
}

static void compare(const struct arch *arch, const struct true_range *range,
		    const struct sframe_match *match, struct finding *finding)
{
	struct cfi_row row;

	if (!range->row) {
		finding->kind = FINDING_UNCHECKED;
		finding->function = match->function.start;
		return;
	}
	cfi_row__from_sframe(&row, arch, match);
	finding->kind = judge(arch, range->row, &row, match->function.table->version);
	if (finding->kind != FINDING_WRONG)
		return;
	finding->sframe = cfi_row__describe(&row, arch);
	finding->truth = cfi_row__describe(range->row, arch);
}

static bool verify_range(const struct true_range *range, void *context)
{
	const struct verification *verification = context;
	const struct subject *subject = verification->subject;
	struct sframe_match match;

	for (u64 at = range->start; at < range->end; at = match.end) {
		bool has_row = sframe__find(subject->sframe, at, &match) == SFRAME_FOUND;
		struct finding finding = { FINDING_MISSING, at, MIN(match.end, range->end),
					   range->function };

		if (has_row)
			compare(subject->dwarf->arch, range, &match, &finding);
		else if (!range->row)
			continue;
		if (finding.kind == AGREES)
			verification->findings->good_bytes += finding.end - at;
		else if (!findings__add(verification->findings, &finding))
			return false;
	}
	return true;
}

bool subject__verify(struct subject *subject, struct findings *findings, GError **err)
{
	struct verification verification = { subject, findings };

	if (!subject__need_sframe(subject, err) || !subject__need_eh_frame(subject, err) ||
	    !sframe__visit(subject->sframe, &(struct sframe_visitor){}, NULL, err))
		return false;
	if (!sframe__is_for(subject->sframe, subject->image->machine, err))
		return false;
	return subject__for_each_range(subject, verify_range, &verification) || fail_memory(err);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe-tools/generate.h"

#include "util/sframe-tools/add-section.h"
#include "util/sframe/writer.h"

struct sframe_generation {
	const struct arch *arch;
	struct sframe_writer writer;
	struct findings *findings;
};

static bool translate_rule(struct cfi_rule rule, struct sframe_rule *result)
{
	bool from_reg = rule.form == CFI_REG_PLUS || rule.form == CFI_AT_REG;

	if (rule.form == CFI_UNSET)
		return true;
	*result = (struct sframe_rule){ .base = from_reg ? SFRAME_FROM_REG : SFRAME_FROM_CFA,
					.loads = rule.form == CFI_AT_CFA || rule.form == CFI_AT_REG,
					.reg = from_reg ? rule.reg : 0,
					.offset = rule.offset };
	return from_reg ? rule.reg != ARCH_NO_REG : rule.form == CFI_AT_CFA;
}

static bool translate_row(const struct sframe_generation *generation, const struct cfi_row *row,
			  struct sframe_row *result)
{
	const struct arch *arch = generation->arch;
	struct cfi_rule ra = cfi_rule__simplify(cfi_row__ra_rule(row), arch->ra);
	s8 fixed_ra = generation->writer.abi->fixed_ra;

	if (ra.form == CFI_UNDEFINED)
		return true;
	if (row->cfa.form == CFI_UNSET || !cfi_row__has_usual_sp(row, arch) ||
	    (fixed_ra && ra.form == CFI_UNSET))
		return false;
	if (fixed_ra && ra.form == CFI_AT_CFA && ra.offset == fixed_ra)
		ra.form = CFI_UNSET;
	result->ra_signed = row->ra_signed;
	return translate_rule(row->cfa, &result->cfa) && translate_rule(ra, &result->ra) &&
	       translate_rule(cfi_rule__simplify(row->regs[arch->fp], arch->fp), &result->fp);
}

static bool add_range(const struct reference_range *reference, void *context)
{
	struct sframe_generation *generation = context;
	struct sframe_range range = { reference->start, reference->end,
				      .starts_function = reference->start == reference->function,
				      .signal = reference->row && reference->row->signal,
				      .key_b = reference->key_b };
	struct finding omission = { FINDING_OMITTED, reference->start, reference->end,
				    reference->function, .reference = { "damaged" } };

	if (!reference->row)
		return !reference->damaged || findings__add(generation->findings, &omission);
	if (translate_row(generation, reference->row, &range.row) &&
	    sframe_writer__can_express(&generation->writer, &range)) {
		generation->findings->good_bytes += range.end - range.start;
		return sframe_writer__add(&generation->writer, &range);
	}
	omission.reference = cfi_row__describe(reference->row, generation->arch);
	return findings__add(generation->findings, &omission);
}

static bool generate(const struct inspected_file *input, struct sframe_generation *generation,
		     FILE *out, GError **err)
{
	struct sframe_writer *writer = &generation->writer;
	AUTO(file_layout) *layout = file_layout__plan(input->image, err);

	if (!layout)
		return false;
	if (!inspected_file__for_each_range(input, add_range, generation))
		return fail_memory(err);
	if (!sframe_writer__finish(writer, file_layout__table_address(layout), err))
		return false;
	file_layout__write(layout, (struct bytes){ writer->out.at, writer->out.nr }, out);
	return true;
}

bool inspected_file__generate(const struct inspected_file *input, u8 version, FILE *out,
			      struct findings *findings, GError **err)
{
	const struct image *image = input->image;
	struct sframe_generation generation = {
		.arch = input->dwarf->arch,
		.writer = { sframe_abi__from_elf(image->machine, image->big_endian), version },
		.findings = findings,
	};
	bool ok;

	if (!generation.writer.abi)
		return fail(err, "SFrame has no ABI for this CPU in this byte order");
	ok = inspected_file__need_eh_frame(input, err) && generate(input, &generation, out, err);
	sframe_writer__release(&generation.writer);
	return ok;
}

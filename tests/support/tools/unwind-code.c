// SPDX-License-Identifier: GPL-2.0-only
/*
 * unwind-code FILE: reads an x86-64 or AArch64 file's functions as if they had no table. For each
 * instruction it prints the address, and whether the frame that the code settles is the one in
 * .eh_frame: "right", "wrong" or "open". On AArch64, "record" means that the code shows a frame
 * record, and that the table has one too.
 */
#include <err.h>
#include <stdio.h>

#include "arch/arm64/arm64.h"
#include "arch/x86/x86.h"
#include "util/unwind/lookup.h"

static const char *judge_x86(const struct machine_code *code, u64 address, struct unwind_rule rule)
{
	struct frame_shape shape;

	if (rule.kind != RULE_FROM_SP || !x86__frame_shape(code, address, false, &shape) ||
	    shape.tentative)
		return "open";
	/* A path that leaves a saved frame pointer alone shows that it is in its register too. */
	return shape.cfa_offset == rule.cfa_offset && (!shape.fp_offset || !rule.fp_offset ||
						       shape.fp_offset == rule.fp_offset) ?
		       "right" :
		       "wrong";
}

/* A register that has been saved may still hold its value, and tables note a save late. */
static bool is_same_slot(s32 from_code, s32 shift, s32 from_table)
{
	return !from_code || !from_table || from_code + shift == from_table;
}

static const char *judge_arm64(const struct machine_code *code, u64 address,
			       struct unwind_rule rule)
{
	struct frame_shape shape;
	s32 shift;

	if ((rule.kind != RULE_FROM_SP && rule.kind != RULE_FROM_FP) ||
	    !arm64__frame_shape(code, address, false, &shape))
		return "open";
	if (shape.tentative && !shape.from_fp && shape.ra_offset != shape.fp_offset + 8)
		return "open";
	if (shape.tentative)
		return rule.fp_offset && rule.ra_offset == rule.fp_offset + 8 &&
				       (shape.sp_unknown || shape.fp_offset == rule.fp_offset) ?
			       "record" :
			       "wrong";
	if (rule.ra_offset && !shape.ra_offset && arm64__follows_call(code, address))
		return "wrong";
	if (shape.from_fp != (rule.kind == RULE_FROM_FP))
		return "open";
	shift = shape.cfa_offset - rule.cfa_offset;
	return (shape.sp_unknown ? shift <= 0 : !shift) &&
			       is_same_slot(shape.ra_offset, shift, rule.ra_offset) &&
			       is_same_slot(shape.fp_offset, shift, rule.fp_offset) ?
		       "right" :
		       "wrong";
}

int main(int argc, char **argv)
{
	AUTO(object_set) *objects = object_set__new(NULL, NULL);
	AUTO(unwind_tables) *all = unwind_tables__new(NULL);
	struct object *object = object_set__open(objects, argv[1], NULL);
	struct x86_instruction instruction = { .size = ARM64_INSTRUCTION_SIZE };
	struct object_tables *tables;
	const struct section *text;
	struct lookup lookup;
	struct machine_code code;

	if (!object)
		errx(1, "cannot open %s", argv[1]);
	tables = unwind_tables__get(all, object);
	text = image__section(tables->image, ".text");
	code = image__code(tables->image, text->address);
	lookup__init(&lookup);
	for (u64 at = text->address; at < text->address + text->size; at += instruction.size) {
		bool is_x86 = tables->arch == &arch_x86_64;

		if (is_x86 && !x86__decode(&code, at, &instruction))
			errx(1, "cannot decode %#" PRIx64, at);
		lookup__find(&lookup, tables, at, PLT_AND_EH_FRAME);
		printf("%" PRIx64 " %s\n", at,
		       (is_x86 ? judge_x86 : judge_arm64)(&code, at, lookup__rule(&lookup)));
	}
	return 0;
}

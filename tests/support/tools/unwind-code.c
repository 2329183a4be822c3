// SPDX-License-Identifier: GPL-2.0-only
/*
 * unwind-code FILE: reads an x86-64 file's functions as if they had no table. For each instruction
 * it prints the address, and whether the frame that the code settles is the one in .eh_frame:
 * "right", "wrong" or "open".
 */
#include <err.h>
#include <stdio.h>

#include "arch/x86/x86.h"
#include "util/unwind/lookup.h"

static const char *judge(const struct machine_code *code, u64 address, struct unwind_rule rule)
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

int main(int argc, char **argv)
{
	AUTO(object_set) *objects = object_set__new(NULL, NULL);
	AUTO(unwind_tables) *all = unwind_tables__new(NULL);
	struct object *object = object_set__open(objects, argv[1], NULL);
	struct x86_instruction instruction;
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
		if (!x86__decode(&code, at, &instruction))
			errx(1, "cannot decode %#" PRIx64, at);
		lookup__find(&lookup, tables, at, PLT_AND_EH_FRAME);
		printf("%" PRIx64 " %s\n", at, judge(&code, at, lookup__rule(&lookup)));
	}
	return 0;
}

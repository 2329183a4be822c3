/* SPDX-License-Identifier: GPL-2.0-only */
/* The small rule that every kind of table is reduced to: enough to follow pc, sp and fp. */
#ifndef PERFSF_UNWIND_RULE_H
#define PERFSF_UNWIND_RULE_H

#include "util/unwind/unwind.h"

enum rule_kind {
	/*
	 * No table covers the code: follow the frame pointer, if it points into the stack at or
	 * above sp. The stack is whole if it is 0 and the step before followed it too.
	 */
	RULE_NO_TABLE,
	/*
	 * The CFA is that register plus @cfa_offset. The return address and the caller's frame
	 * pointer are stored at their offsets from the CFA, or for 0 are still in their registers.
	 * So is a frame pointer whose slot lies below sp: an epilogue has popped it.
	 */
	RULE_FROM_SP,
	RULE_FROM_FP,
	RULE_OUTERMOST,
	/*
	 * The kernel's signal frame. The interrupted sp, fp and pc are stored at @cfa_offset,
	 * @fp_offset and @ra_offset from sp.
	 */
	RULE_SIGNAL,
	/* It takes other registers or an expression. */
	RULE_FULL,
	/* The walk ends for the reason in @stop. */
	RULE_STOP,
};

struct unwind_rule {
	s32 cfa_offset;
	s32 fp_offset;
	s32 ra_offset;
	u8 kind;
	/* An enum walk_source. */
	u8 source;
	union {
		/* RULE_STOP: an enum walk_stop. */
		u8 stop;
		/* RULE_SIGNAL: an index into arch->signal_frames. */
		u8 signal_frame;
	};
	u8 unused;
};

/* The rule for the file offsets from @start up to @end. False ends the enumeration. */
typedef bool unwind_rule_visitor(u64 start, u64 end, const struct unwind_rule *rule, void *context);

/*
 * Visits the rules that a walk uses for all of @object's executable segments, in ascending order,
 * with equal neighbours joined. False if @object is no readable ELF file of a known CPU, or if
 * @visit said so. Any thread may call it.
 */
bool unwind_tables__for_each_rule(struct unwind_tables *tables, struct object *object,
				  unwind_rule_visitor *visit, void *context);

#endif

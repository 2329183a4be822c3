/* SPDX-License-Identifier: GPL-2.0-only */
/* Every kind of table is reduced to this small rule, which is enough to follow pc, sp and fp. */
#ifndef PERFSF_UNWIND_RULE_H
#define PERFSF_UNWIND_RULE_H

#include "util/unwind/unwind.h"

enum rule_kind {
	/*
	 * No table covers the code. The walk follows the frame pointer if that points into the
	 * stack at or above sp.
	 */
	RULE_NO_TABLE,
	/*
	 * The CFA is sp or fp plus @cfa_offset. The return address and the caller's frame pointer
	 * are stored at their offsets from the CFA. An offset of 0 means that the value is still in
	 * its register. So does a frame pointer's slot below sp, because an epilogue has popped it.
	 */
	RULE_FROM_SP,
	RULE_FROM_FP,
	RULE_OUTERMOST,
	/*
	 * This is the kernel's signal frame. The interrupted sp, fp and pc are stored at
	 * @cfa_offset, @fp_offset and @ra_offset from sp.
	 */
	RULE_SIGNAL,
	/* The step needs other registers or an expression, so the full row must be used. */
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
		/* For RULE_STOP, this is an enum walk_stop. */
		u8 stop;
		/* For RULE_SIGNAL, this is an index into arch->signal_frames. */
		u8 signal_frame;
	};
	u8 unused;
};

/*
 * The result is valid until @unwinder is used again. Call this only after a walk for the same CPU.
 */
const struct unwind_rule *unwinder__rule_at(struct unwinder *unwinder, const struct mapping *map,
					    u64 address);

/* Receives the rule for the file offsets from @start up to @end. Returns false to stop. */
typedef bool unwind_rule_visitor(u64 start, u64 end, const struct unwind_rule *rule, void *context);

/*
 * Visits the rules that a walk uses for all of @object's executable segments, in ascending order,
 * and joins equal neighbours. Returns false if @object is not a readable ELF file for a known CPU,
 * or if @visit did. Any thread may call it.
 */
bool unwind_tables__for_each_rule(struct unwind_tables *tables, struct object *object,
				  unwind_rule_visitor *visit, void *context);

#endif

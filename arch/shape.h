/* SPDX-License-Identifier: GPL-2.0-only */
/* The BPF program includes this file too, so it uses only the kernel's types. */
#ifndef PERFSF_ARCH_SHAPE_H
#define PERFSF_ARCH_SHAPE_H

#include <linux/types.h>
#include <stdbool.h>

/* The layout of a stack frame, as worked out from the function's instructions. */
struct frame_shape {
	/*
	 * The CFA is this far from the frame pointer if @from_fp, and otherwise from the stack
	 * pointer.
	 */
	__s32 cfa_offset;
	/*
	 * The caller's frame pointer and the return address are stored this far from the CFA. With
	 * 0, the value is still in its register. A CPU without a link register need not set
	 * @ra_offset.
	 */
	__s32 fp_offset, ra_offset;
	bool from_fp;
	/* The layout is right only if a call that the search passed does return. */
	bool tentative;
	/* The slots are right, but the caller's stack pointer may be above this CFA. */
	bool sp_unknown;
};

/* What the code at a return address says of the frame's callers. */
enum stack_end {
	STACK_GOES_ON,
	/*
	 * Nothing follows the call, so the frame is an entry if it has also cleared the frame
	 * pointer.
	 */
	STACK_MAY_END,
	/* The code ends its thread. */
	STACK_ENDS,
	/* No call led here: a library has put the address on a fiber's new stack. */
	STACK_WAS_MADE,
};

#endif

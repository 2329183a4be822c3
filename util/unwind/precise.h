/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinds a sample of a precise event (PEBS or IBS). The kernel puts the event's instruction into
 * the user registers. The other registers are from just after that instruction, or from the
 * interrupt that came later; which of the two depends on the CPU and the kernel, and no sample
 * says. So the walk is tried from both places, and the code decides between the results.
 */
#ifndef PERFSF_UNWIND_PRECISE_H
#define PERFSF_UNWIND_PRECISE_H

#include "util/unwind/unwind.h"

struct precise_sample {
	/* The instruction that caused the event, in user space. */
	u64 ip;
	/* Where the interrupt stopped the thread, or 0 if the sample does not say. */
	u64 interrupt_ip;
	/* The sample has PERF_RECORD_MISC_EXACT_IP. */
	bool exact;
};

/*
 * Works like unwinder__walk(), for a CPU that has precise events. The chain starts at precise->ip,
 * so @max must not be 0.
 */
u32 unwinder__walk_precise(struct unwinder *unwinder, const struct unwind_sample *sample,
			   const struct precise_sample *precise, u64 *chain, u32 max,
			   struct walk_status *status);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hardware event may interrupt the kernel anywhere, and may report an instruction that ran before
 * its interrupt. The user registers of such a sample cannot be taken as they are.
 */
#ifndef PERFSF_STREAM_HARDWARE_H
#define PERFSF_STREAM_HARDWARE_H

#include "util/stream/resolver.h"
#include "util/unwind/precise.h"

/* Fills @precise and returns true if the sample's user ip may be older than its registers. */
bool hardware__is_precise(const struct record *record, const struct unwind_sample *input,
			  struct precise_sample *precise);
/*
 * Whether an NMI came while the kernel was still saving the thread's registers. @nr_kernel is the
 * size of the chain's kernel part.
 */
bool hardware__lacks_user_regs(const struct resolved *resolved, const struct unwind_sample *input,
			       u32 nr_kernel);
/* Takes out of @input the registers that an NMI fills with -1. @room must hold 64 values. */
void hardware__drop_unsaved_regs(struct unwind_sample *input, u64 *room);

#endif

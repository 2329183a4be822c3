// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/hardware.h"

/* These sizes of a chain include its marker. The entry code has at most one helper of its own. */
#define CHAIN_IN_ENTRY_STUB 2
#define CHAIN_IN_ENTRY_CODE 3

/* The kernel makes its own chain from the interrupt's registers. */
static u64 first_user_frame(const struct sample *sample)
{
	for (u32 i = 0; i + 1 < sample->nr_callchain; i++)
		if (sample->callchain[i] == PERF_CONTEXT_USER)
			return sample->callchain[i + 1];
	return 0;
}

bool hardware__is_precise(const struct record *record, const struct unwind_sample *input,
			  struct precise_sample *precise)
{
	const struct sample *sample = &record->sample;
	bool exact = record->raw->header.misc & PERF_RECORD_MISC_EXACT_IP;
	u64 pc;

	if ((!exact && !sample->event->attr.precise_ip) || !sample->ip || !input->arch ||
	    !input->arch->instruction_effect || sample->cpumode != PERF_RECORD_MISC_USER ||
	    sample->user_abi != PERF_SAMPLE_REGS_ABI_64)
		return false;
	pc = unwind_sample__register(input, ARCH_PC);
	precise->ip = sample->ip;
	precise->interrupt_ip = pc != sample->ip ? pc : first_user_frame(sample);
	precise->exact = exact;
	/* Software events and some PMUs accept precise_ip and ignore it. */
	return exact || (precise->interrupt_ip ? precise->interrupt_ip != sample->ip :
						 sample->event->attr.type != PERF_TYPE_SOFTWARE);
}

static bool is_from_nmi(const struct unwind_sample *input)
{
	u64 unsaved = input->arch ? input->arch->nmi_unsaved_regs & input->regs_mask : 0;

	if (!input->in_kernel || !unsaved)
		return false;
	for (; unsaved; unsaved &= unsaved - 1)
		if (input->regs[__builtin_popcountll(input->regs_mask &
						     ((unsaved & -unsaved) - 1))] != UINT64_MAX)
			return false;
	return true;
}

/*
 * The kernel gives no registers while it pushes them. Before that it gives those of the thread's
 * previous entry, which would lead to an old stack.
 */
bool hardware__lacks_user_regs(const struct resolved *resolved, const struct unwind_sample *input,
			       u32 nr_kernel)
{
	if (!input->regs_abi)
		return nr_kernel <= CHAIN_IN_ENTRY_CODE && address_space__next(resolved->user, 0);
	return nr_kernel == CHAIN_IN_ENTRY_STUB && is_from_nmi(input);
}

void hardware__drop_unsaved_regs(struct unwind_sample *input, u64 *room)
{
	const u64 *value = input->regs;
	u32 nr = 0;

	if (!is_from_nmi(input))
		return;
	for (u64 mask = input->regs_mask; mask; mask &= mask - 1, value++)
		if (!(mask & -mask & input->arch->nmi_unsaved_regs))
			room[nr++] = *value;
	input->regs = room;
	input->regs_mask &= ~input->arch->nmi_unsaved_regs;
}

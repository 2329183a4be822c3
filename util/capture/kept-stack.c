// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/kept-stack.h"

static void clear_stack(void *stack)
{
	resolved__put(&((struct kept_stack *)stack)->resolved);
}

void kept_stack__put(struct kept_stack *stack)
{
	g_rc_box_release_full(stack, clear_stack);
}

struct kept_stack *kept_stack__new(const struct resolved *resolved)
{
	const struct sample *from = &resolved->record.sample;
	size_t chain_size = from->nr_callchain * sizeof(u64);
	struct kept_stack *stack =
		g_rc_box_alloc(sizeof(*stack) + chain_size + from->nr_woven * sizeof(u64));
	struct sample *sample = &stack->resolved.record.sample;

	resolved__get(resolved);
	stack->resolved = *resolved;
	stack->header = (struct perf_event_header){ PERF_RECORD_SAMPLE, from->cpumode,
						    sizeof(stack->header) };
	stack->resolved.record.raw = (const union perf_event *)&stack->header;
	sample->callchain = stack->chain;
	sample->woven = stack->chain + from->nr_callchain;
	if (from->nr_callchain)
		memcpy(stack->chain, from->callchain, chain_size);
	if (from->nr_woven)
		memcpy(stack->chain + from->nr_callchain, from->woven,
		       from->nr_woven * sizeof(u64));
	sample->attachment = NULL;
	sample->user_abi = PERF_SAMPLE_REGS_ABI_NONE;
	sample->user_regs = NULL;
	sample->stack = sample->raw = (struct bytes){};
	return stack;
}

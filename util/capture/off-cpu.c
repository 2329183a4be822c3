// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/off-cpu.h"

/* A copy of a sample that outlives its batch. */
struct blocked_stack {
	struct resolved resolved;
	struct perf_event_header header;
	u64 chain[];
};

static void free_stack(void *value)
{
	struct blocked_stack *stack = value;

	if (stack)
		resolved__put(&stack->resolved);
	free(stack);
}

void off_cpu__release(struct off_cpu *off_cpu)
{
	tid_map__release(&off_cpu->waits, free_stack);
	g_clear_pointer(&off_cpu->ended, free_stack);
}

/* A kernel thread has no user stack, and nor has a thread that leaves the CPU as it exits. */
static bool has_user_stack(const struct sample *sample)
{
	for (u32 i = 0; i < sample->nr_callchain; i++)
		if (sample->callchain[i] == PERF_CONTEXT_USER)
			return sample->walk.stop != WALK_NO_USER_STATE;
	return false;
}

static struct blocked_stack *copy_stack(const struct resolved *resolved)
{
	const struct sample *from = &resolved->record.sample;
	size_t chain_size = from->nr_callchain * sizeof(u64);
	struct blocked_stack *stack =
		malloc(sizeof(*stack) + chain_size + from->nr_woven * sizeof(u64));
	struct sample *sample;

	if (!stack)
		return NULL;
	resolved__get(resolved);
	stack->resolved = *resolved;
	stack->header = (struct perf_event_header){ PERF_RECORD_SAMPLE, from->cpumode,
						    sizeof(stack->header) };
	stack->resolved.record.raw = (const union perf_event *)&stack->header;
	sample = &stack->resolved.record.sample;
	sample->callchain = memcpy(stack->chain, from->callchain, chain_size);
	sample->woven = stack->chain + from->nr_callchain;
	if (from->nr_woven)
		memcpy(stack->chain + from->nr_callchain, from->woven,
		       from->nr_woven * sizeof(u64));
	sample->attachment = NULL;
	sample->user_abi = PERF_SAMPLE_REGS_ABI_NONE;
	sample->user_regs = NULL;
	sample->stack = (struct bytes){};
	return stack;
}

static struct blocked_stack *take_stack(struct off_cpu *off_cpu, s32 tid)
{
	void **slot = tid_map__find(&off_cpu->waits, tid);

	return slot ? g_steal_pointer(slot) : NULL;
}

bool off_cpu__leave(struct off_cpu *off_cpu, const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;
	void **slot;

	if (!has_user_stack(sample)) {
		free_stack(take_stack(off_cpu, sample->tid));
		return true;
	}
	slot = tid_map__add(&off_cpu->waits, sample->tid);
	if (!slot)
		return false;
	free_stack(*slot);
	*slot = copy_stack(resolved);
	return *slot;
}

bool off_cpu__is_waiting(const struct off_cpu *off_cpu, s32 tid)
{
	void **slot = tid_map__find(&off_cpu->waits, tid);

	return slot && *slot;
}

/* NULL if there is no wait, or if it has no length. */
static const struct resolved *wait_until(struct blocked_stack *stack, u64 end)
{
	struct sample *sample = stack ? &stack->resolved.record.sample : NULL;

	if (!sample || end <= sample->time)
		return NULL;
	sample->period = end - sample->time;
	sample->time = end;
	return &stack->resolved;
}

const struct resolved *off_cpu__follow(struct off_cpu *off_cpu, const struct record *record)
{
	struct perf_event_header header = record->raw->header;
	s32 tid = record->sample.tid;

	if (header.type == PERF_RECORD_EXIT)
		free_stack(tid_map__remove(&off_cpu->waits, tid));
	if (header.type != PERF_RECORD_SWITCH && header.type != PERF_RECORD_SWITCH_CPU_WIDE)
		return NULL;
	/* A thread that was preempted is not blocked. */
	if (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		free_stack(take_stack(off_cpu, tid));
	if (header.misc & PERF_RECORD_MISC_SWITCH_OUT)
		return NULL;
	free_stack(off_cpu->ended);
	off_cpu->ended = take_stack(off_cpu, tid);
	return wait_until(off_cpu->ended, record->sample.time);
}

const struct resolved *off_cpu__next_unfinished(struct off_cpu *off_cpu, u64 now)
{
	while (off_cpu->position < off_cpu->waits.entries.nr) {
		const struct resolved *wait =
			wait_until(off_cpu->waits.entries.at[off_cpu->position++].value, now);

		if (wait)
			return wait;
	}
	off_cpu->position = 0;
	return NULL;
}

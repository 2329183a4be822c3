// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/traced.h"

#include "util/stream/track.h"

/* After this many of the kernel's samples with none from the tracer, its signal must be blocked. */
#define MAX_UNANSWERED 8
/*
 * A request is repeated after this many samples, since it may have met an exec or a passing mask.
 */
#define RETRY_SAMPLES 8
#define RETRY_REFUSED_SAMPLES 1024

struct thread_state {
	bool is_traced, was_refused;
	u32 unanswered, until_request;
	/* The tracer does not know the CPU, so this is that of the kernel's last sample. */
	u32 cpu;
};

void traced_threads__release(struct traced_threads *traced)
{
	pid_map__release(&traced->threads, free);
}

void traced_threads__follow(struct traced_threads *traced, const union perf_event *raw)
{
	if (raw->header.type == PERF_RECORD_EXIT)
		free(pid_map__remove(&traced->threads, (s32)raw->fork.tid));
	else if (track__is_exec(raw))
		free(pid_map__remove(&traced->threads, (s32)raw->comm.tid));
}

static struct thread_state *state_of(struct traced_threads *traced, s32 tid)
{
	return pid_map__find_or_add(&traced->threads, tid, sizeof(struct thread_state));
}

bool traced_threads__replace(struct traced_threads *traced, const struct sample *sample,
			     const struct interpreter_layout *layout, enum script_gap *gap)
{
	struct tracer *tracer = traced->events->tracer;
	struct thread_state *state =
		tracer && !sample->event->index ? state_of(traced, sample->tid) : NULL;

	*gap = SCRIPT_GAP_NEEDS_BPF;
	if (!state || sample->cpumode != PERF_RECORD_MISC_USER)
		return false;
	state->cpu = sample->cpu;
	*gap = state->is_traced || state->was_refused ? SCRIPT_GAP_NO_ACCESS : SCRIPT_GAP_NOT_READ;
	if (state->is_traced)
		return state->unanswered++ < MAX_UNANSWERED;
	if (!state->until_request--) {
		tracer__request(tracer, sample->pid, sample->tid, layout);
		state->until_request = state->was_refused ? RETRY_REFUSED_SAMPLES : RETRY_SAMPLES;
	}
	return false;
}

/* Keeps the registers that @mask names, in place. The vector length is not known. */
static void pack_registers(u64 *registers, u64 mask)
{
	u32 nr = 0;

	for (; mask && nr < NR_STOPPED_REGISTERS; mask &= mask - 1) {
		u32 number = __builtin_ctzll(mask);

		registers[nr++] = number < NR_STOPPED_REGISTERS ? registers[number] : 0;
	}
}

bool traced_threads__decode(struct traced_threads *traced, struct tracer_record *from,
			    struct record *record)
{
	const struct event *event = traced->events->opened->events.at[0];
	struct thread_state *state = state_of(traced, from->tid);
	enum tracer_event what = from->header.misc;

	if (state) {
		state->was_refused = what == TRACER_REFUSED;
		state->is_traced = !state->was_refused;
		state->unanswered = 0;
	}
	if (what != TRACER_SAMPLED)
		return false;
	pack_registers(from->thread.registers, event->attr.sample_regs_user);
	from->header = (struct perf_event_header){ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
						   sizeof(from->header) };
	*record = (struct record){ (const union perf_event *)from,
				   { .event = event,
				     .id = event->ids.at[0],
				     .pid = from->pid,
				     .tid = from->tid,
				     .cpu = state ? state->cpu : 0,
				     .time = from->time,
				     .period = from->period,
				     .ip = from->thread.script.pc,
				     .cpumode = PERF_RECORD_MISC_USER,
				     .user_abi = PERF_SAMPLE_REGS_ABI_64,
				     .user_regs = from->thread.registers } };
	return true;
}

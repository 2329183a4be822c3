// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/record-batch.h"

#include "util/perfdata/chains.h"
#include "util/stream/hardware.h"
#include "util/stream/hook-stack.h"
#include "util/stream/track.h"
#include "util/stream/weave.h"

#define RECENT_HOLDERS 8

struct record_batch *record_batch__new(void)
{
	return g_new0(struct record_batch, 1);
}

void record_batch__free(struct record_batch *batch)
{
	record_batch__clear(batch);
	vec__release(&batch->chains);
	vec__release(&batch->frames);
	g_free(batch);
}

/* Changing a reference count would take its cache line away from the threads that unwind. */
void record_batch__append(struct record_batch *batch)
{
	const struct resolved *added = &batch->records[batch->nr++];

	for (u32 back = 1; back <= MIN(batch->nr_holders, RECENT_HOLDERS); back++) {
		const struct resolved *holder =
			&batch->records[batch->holders[batch->nr_holders - back]];

		if (holder->comm == added->comm && holder->user == added->user &&
		    holder->kernel == added->kernel)
			return;
	}
	resolved__get(added);
	batch->holders[batch->nr_holders++] = batch->nr - 1;
}

bool record_batch__is_unfinished(const struct record *record, bool live)
{
	const struct sample *sample = &record->sample;

	if (record->raw->header.type == PERF_RECORD_SAMPLE &&
	    chains__copies_stack(&sample->event->attr) && sample->walk.stop == WALK_UNKNOWN)
		return true;
	return live && (sample->walk.steps[WALK_FRAME_POINTER] || sample->attachment);
}

static u32 copy_kernel_part(const struct sample *sample, u64 *chain)
{
	u32 nr = 0;

	for (; nr < MIN(sample->nr_callchain, MAX_STACK_DEPTH / 2) &&
	       sample->callchain[nr] != PERF_CONTEXT_USER &&
	       sample->callchain[nr] != CONTEXT_USER_DEFERRED;
	     nr++)
		chain[nr] = sample->callchain[nr];
	return nr;
}

static void describe_sample(struct unwind_sample *input, const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;

	input->space = resolved->user;
	input->regs_abi = sample->user_abi;
	input->regs_mask = sample->event->attr.sample_regs_user;
	input->regs = sample->user_regs;
	input->stack = sample->stack;
	input->stack_room = sample->stack_room;
	input->in_kernel = sample->cpumode == PERF_RECORD_MISC_KERNEL;
	input->time = sample->time;
	input->partial = sample->attachment && sample->attachment->partial.nr ?
				 &sample->attachment->partial :
				 NULL;
	input->leaf_sp = sample->attachment ? sample->attachment->leaf_sp : 0;
	input->generated_frame_end = sample->attachment ? sample->attachment->trace_frame_end : 0;
}

/* Without a mapping there are no rules, so any callers of such a frame were guessed. */
static u32 cut_at_lost_mapping(struct resolved *resolved, const u64 *chain, u32 nr)
{
	for (u32 i = 0; i < nr; i++) {
		if (mapping__is_lost(address_space__find(resolved->user, chain[i]))) {
			resolved->record.sample.walk.stop = WALK_NO_MAPPING;
			return i + 1;
		}
	}
	return nr;
}

/* Unless the BPF program has sent it, it follows the kernel's @nr_kernel frames and a marker. */
static void find_fp_chain(struct unwind_sample *input, const struct sample *sample, u32 nr_kernel)
{
	if (sample->attachment && sample->attachment->nr_fp_chain) {
		input->fp_chain = sample->attachment->fp_chain;
		input->nr_fp_chain = sample->attachment->nr_fp_chain;
	} else if (sample->nr_callchain > nr_kernel + 1) {
		input->fp_chain = sample->callchain + nr_kernel + 1;
		input->nr_fp_chain = sample->nr_callchain - nr_kernel - 1;
	}
}

/* The old program's stack is gone, and its last address may now lie in the new program's code. */
static bool is_in_exec(const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;

	return resolved->may_be_in_exec && sample->user_abi && !sample->stack.size;
}

/* @frames is NULL, or gets the description of each user frame. */
static u32 unwind_one(struct resolved *resolved, struct unwinder *unwinder,
		      struct unwind_sample *input, u64 *chain, struct unwound_frame *frames)
{
	struct sample *sample = &resolved->record.sample;
	u32 nr = copy_kernel_part(sample, chain), nr_user;
	struct precise_sample precise;
	u64 saved_regs[64];

	find_fp_chain(input, sample, nr);
	if (hardware__lacks_user_regs(resolved, input, nr) || is_in_exec(resolved)) {
		sample->walk.stop = WALK_NO_USER_STATE;
		return nr;
	}
	/* A kernel thread, or a process that has given up its memory, has no other frames. */
	if (!sample->user_abi) {
		sample->walk.stop = nr ? WALK_WHOLE : WALK_NO_USER_STATE;
		return nr;
	}
	hardware__drop_unsaved_regs(input, saved_regs);
	if (hardware__is_precise(&resolved->record, input, &precise)) {
		/* Any kernel frames are of the interrupt, which came after the event. */
		nr = 0;
		nr_user = unwinder__walk_precise(unwinder, input, &precise, chain + 1,
						 MAX_STACK_DEPTH - 1, &sample->walk);
		for (u32 i = 0; frames && i < nr_user; i++)
			frames[i] = (struct unwound_frame){ .name = NO_ID };
	} else {
		nr_user = unwinder__walk_frames(unwinder, input, chain + nr + 1, frames,
						MAX_STACK_DEPTH - nr - 1, &sample->walk);
	}
	if (unlikely(resolved->has_lost_mappings))
		nr_user = cut_at_lost_mapping(resolved, chain + nr + 1, nr_user);
	chain[nr] = PERF_CONTEXT_USER;
	return nr_user ? nr + 1 + nr_user : nr;
}

static u32 review_one(struct resolved *resolved, struct unwinder *unwinder,
		      struct unwind_sample *input, u64 *chain, struct unwound_frame *frames)
{
	struct sample *sample = &resolved->record.sample;
	u32 first = copy_kernel_part(sample, chain) + 1, nr = sample->nr_callchain - first;

	memcpy(chain, sample->callchain, sample->nr_callchain * sizeof(u64));
	for (u32 i = 0; frames && i < nr; i++)
		frames[i] = (struct unwound_frame){ .name = NO_ID };
	return first + unwinder__review(unwinder, input, chain + first, frames, nr,
					MAX_STACK_DEPTH - first, &sample->walk);
}

/* Where no walk was possible, any user frames that were recorded are better than none. */
static bool kernel_did_better(const struct sample *sample, u32 nr)
{
	bool no_walk = !sample->stack.size || sample->walk.stop == WALK_32_BIT ||
		       sample->walk.stop == WALK_UNSUPPORTED_CPU;
	/* A precise event has user frames only to tell where its interrupt came. */
	bool is_precise = sample->event->attr.precise_ip || sample->walk.stop == WALK_SKID;

	return no_walk && !is_precise && sample->nr_callchain > nr + 1;
}

static void cut_to_header(struct record_batch *batch, u32 index)
{
	struct record *record = &batch->records[index].record;

	batch->headers[index].header = record->raw->header;
	batch->headers[index].header.size = sizeof(record->raw->header);
	record->raw = (const union perf_event *)&batch->headers[index];
}

/* Appends the sample's new chain and woven frames. Returns false if it keeps its own chain. */
static bool finish_sample(struct record_batch *batch, struct resolved *resolved,
			  struct unwinder *unwinder)
{
	struct sample *sample = &resolved->record.sample;
	struct unwind_sample input = { .arch = batch->arch,
				       .swap = batch->swapped,
				       .live_pid = batch->live ? sample->pid : 0 };
	bool weaves = batch->live && weave__is_needed(resolved);
	u64 *chain;
	u32 nr;

	if (!vec__reserve(&batch->chains, batch->chains.nr + 3 * MAX_STACK_DEPTH) ||
	    (weaves && !vec__reserve(&batch->frames, MAX_STACK_DEPTH))) {
		sample->walk.stop = WALK_TOO_DEEP;
		return false;
	}
	chain = batch->chains.at + batch->chains.nr;
	describe_sample(&input, resolved);
	nr = (sample->walk.stop == WALK_UNKNOWN ? unwind_one : review_one)(
		resolved, unwinder, &input, chain, weaves ? batch->frames.at : NULL);
	if (!batch->live && kernel_did_better(sample, nr)) {
		sample->walk = (struct walk_status){};
		return false;
	}
	if (sample->attachment && sample->attachment->starts_in_hooks)
		nr = hook_stack__finish(resolved, unwinder, chain, weaves ? batch->frames.at : NULL,
					nr);
	sample->nr_callchain = nr;
	sample->nr_woven = weaves ? weave(resolved, chain, batch->frames.at, chain + nr) : 0;
	batch->chains.nr += nr + sample->nr_woven;
	return true;
}

static void prefetch_stack(const struct record_batch *batch, u32 index, struct unwinder *unwinder)
{
	struct unwind_sample input = { .arch = batch->arch };

	if (index >= batch->nr || !batch->records[index].record.sample.stack.size)
		return;
	describe_sample(&input, &batch->records[index]);
	unwinder__prefetch(unwinder, &input);
}

void record_batch__unwind(struct record_batch *batch, struct unwinder *unwinder)
{
	u32 starts[BATCH_SIZE];

	for (u32 i = 0; i < batch->nr; i++) {
		const struct record *record = &batch->records[i].record;
		u32 start = batch->chains.nr;

		starts[i] = NO_ID;
		prefetch_stack(batch, i + UNWIND_PREFETCH_DISTANCE, unwinder);
		if (!record_batch__is_unfinished(record, batch->live) ||
		    !finish_sample(batch, &batch->records[i], unwinder))
			continue;
		if (batch->cut_records)
			cut_to_header(batch, i);
		starts[i] = start;
	}
	/* The array may move as it grows, so the pointers into it are set last. */
	for (u32 i = 0; i < batch->nr; i++) {
		struct sample *sample = &batch->records[i].record.sample;

		if (starts[i] == NO_ID)
			continue;
		sample->callchain = batch->chains.at + starts[i];
		sample->woven = sample->callchain + sample->nr_callchain;
	}
}

void record_batch__clear(struct record_batch *batch)
{
	for (u32 i = 0; i < batch->nr_holders; i++)
		resolved__put(&batch->records[batch->holders[i]]);
	batch->nr = batch->nr_holders = batch->nr_unfinished = batch->chains.nr = 0;
}

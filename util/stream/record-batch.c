// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/record-batch.h"

#include "util/perfdata/chains.h"
#include "util/stream/hardware.h"
#include "util/stream/track.h"

#define PREFETCH_DISTANCE 2
#define RECENT_HOLDERS 8

struct record_batch *record_batch__new(void)
{
	return g_new0(struct record_batch, 1);
}

void record_batch__free(struct record_batch *batch)
{
	record_batch__clear(batch);
	vec__release(&batch->chains);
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

bool record_batch__is_stack_copy(const struct record *record)
{
	return record->raw->header.type == PERF_RECORD_SAMPLE &&
	       chains__copies_stack(&record->sample.event->attr) &&
	       record->sample.walk.stop == WALK_UNKNOWN;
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

static u32 unwind_one(struct resolved *resolved, struct unwinder *unwinder,
		      struct unwind_sample *input, u64 *chain)
{
	struct sample *sample = &resolved->record.sample;
	u32 nr = copy_kernel_part(sample, chain), nr_user;
	struct precise_sample precise;
	u64 saved_regs[64];

	describe_sample(input, resolved);
	if (hardware__lacks_user_regs(resolved, input, nr)) {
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
	} else {
		nr_user = unwinder__walk(unwinder, input, chain + nr + 1, MAX_STACK_DEPTH - nr - 1,
					 &sample->walk);
	}
	if (unlikely(resolved->has_lost_mappings))
		nr_user = cut_at_lost_mapping(resolved, chain + nr + 1, nr_user);
	chain[nr] = PERF_CONTEXT_USER;
	return nr_user ? nr + 1 + nr_user : nr;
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

void record_batch__unwind(struct record_batch *batch, struct unwinder *unwinder)
{
	struct unwind_sample input = { .arch = batch->arch, .swap = batch->swapped };
	u32 starts[BATCH_SIZE];

	for (u32 i = 0; i < batch->nr; i++) {
		struct sample *sample = &batch->records[i].record.sample;
		u32 nr;

		starts[i] = NO_ID;
		if (i + PREFETCH_DISTANCE < batch->nr &&
		    batch->records[i + PREFETCH_DISTANCE].record.sample.stack.size) {
			describe_sample(&input, &batch->records[i + PREFETCH_DISTANCE]);
			unwinder__prefetch(unwinder, &input);
		}
		if (!record_batch__is_stack_copy(&batch->records[i].record))
			continue;
		if (!vec__reserve(&batch->chains, batch->chains.nr + MAX_STACK_DEPTH)) {
			sample->walk.stop = WALK_TOO_DEEP;
			continue;
		}
		input.live_pid = batch->live ? sample->pid : 0;
		nr = unwind_one(&batch->records[i], unwinder, &input,
				batch->chains.at + batch->chains.nr);
		if (kernel_did_better(sample, nr)) {
			sample->walk = (struct walk_status){};
			continue;
		}
		if (batch->cut_records)
			cut_to_header(batch, i);
		starts[i] = batch->chains.nr;
		batch->chains.nr += sample->nr_callchain = nr;
	}
	/* The array may move as it grows, so the pointers into it are set last. */
	for (u32 i = 0; i < batch->nr; i++)
		if (starts[i] != NO_ID)
			batch->records[i].record.sample.callchain = batch->chains.at + starts[i];
}

void record_batch__clear(struct record_batch *batch)
{
	for (u32 i = 0; i < batch->nr_holders; i++)
		resolved__put(&batch->records[batch->holders[i]]);
	batch->nr = batch->nr_holders = batch->nr_stack_copies = batch->chains.nr = 0;
}

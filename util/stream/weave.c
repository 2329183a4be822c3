// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/weave.h"

#include "util/runtime/runtime.h"
#include "util/runtime/script-names.h"
#include "util/unwind/attachment.h"

/* A function's first instructions come before it links its script frame. */
#define MAX_PROLOGUE_SIZE 512

struct weaver {
	const struct attachment *attachment;
	/* The user frames, and the index in the call chain of the first. */
	const u64 *chain;
	struct unwound_frame *frames;
	u32 nr, first;
	bool is_whole;
	u64 *woven;
	u32 nr_woven;
	/* The number of calls that have found their place. */
	u32 nr_placed;
};

bool weave__is_needed(const struct resolved *resolved)
{
	const struct attachment *attachment = resolved->record.sample.attachment;
	const struct runtime *runtime = runtimes__first(resolved->runtimes);

	return (runtime && runtime->walker) || (attachment && attachment->interpreter.ops);
}

static void add(struct weaver *weaver, u32 frame, u32 index, enum woven_kind kind)
{
	if (frame != NO_ID && frame != CODE_IS_HIDDEN)
		weaver->woven[weaver->nr_woven++] = woven_frame__encode(
			(struct woven_frame){ frame, weaver->first + index, kind });
}

static bool is_loop(const struct weaver *weaver, u32 index)
{
	return interpreter__is_in_loop(&weaver->attachment->interpreter, weaver->chain[index]);
}

static u32 count_loops(const struct weaver *weaver)
{
	u32 count = 0;

	for (u32 i = 0; i < weaver->nr; i++)
		count += is_loop(weaver, i);
	return count;
}

static bool frame_holds(const struct weaver *weaver, u32 index, u64 address)
{
	u64 sp = weaver->frames[index].sp;

	return index + 1 < weaver->nr && sp && sp <= address &&
	       address < weaver->frames[index + 1].sp;
}

/* Returns the index after the calls that the native frame at @index runs, if it runs the next. */
static u32 end_of_hosted(const struct weaver *weaver, u32 index)
{
	const struct attachment *attachment = weaver->attachment;
	u32 end = weaver->nr_placed, anchor = 0;

	while (end < attachment->nr_calls && !anchor)
		anchor = attachment->calls[end++].anchor;
	if (anchor == ANCHOR_NEXT_LOOP ?
		    is_loop(weaver, index) :
		    anchor && frame_holds(weaver, index, attachment__widen(attachment, anchor)))
		return end;
	return weaver->nr_placed;
}

/*
 * Where each call has a native frame of its own, the two are matched by counting. The leaf may be
 * one that has no call yet, or no more. Returns the first that can have one, or NO_ID.
 */
static u32 first_counted(const struct weaver *weaver)
{
	const struct attachment *attachment = weaver->attachment;
	u32 loops = count_loops(weaver);

	if (!weaver->is_whole)
		return *weaver->chain - attachment->interpreter.loop[0].start < MAX_PROLOGUE_SIZE ?
			       NO_ID :
			       0;
	if (loops == attachment->nr_calls + 1 && is_loop(weaver, 0))
		return 1;
	return loops == attachment->nr_calls ? 0 : NO_ID;
}

static void weave_frames(struct weaver *weaver, u32 first_host)
{
	for (u32 i = 0; i < weaver->nr; i++) {
		u32 end = i >= first_host ? end_of_hosted(weaver, i) : 0;

		add(weaver, weaver->frames[i].name, i, WOVEN_NAME);
		for (; weaver->nr_placed < end; weaver->nr_placed++)
			add(weaver, weaver->attachment->calls[weaver->nr_placed].frame, i,
			    WOVEN_SCRIPT);
	}
}

static void describe_frames(struct weaver *weaver)
{
	const struct attachment *attachment = weaver->attachment;

	for (u32 i = 0; i < MIN(attachment->nr_sps, weaver->nr) && !weaver->frames[i].sp; i++)
		weaver->frames[i].sp = attachment__widen(attachment, attachment->sps[i]);
	for (u32 i = 0; attachment->trace_frame_end && i < weaver->nr; i++)
		if (frame_holds(weaver, i, attachment->trace_frame_end - 1))
			weaver->frames[i].name = attachment->trace;
}

/* The calls beyond the end of a cut stack are left out with the native frames between them. */
static enum script_gap weave_calls(struct weaver *weaver)
{
	const struct attachment *attachment = weaver->attachment;
	bool is_counted = attachment->nr_calls && attachment->calls[0].anchor == ANCHOR_NEXT_LOOP;

	describe_frames(weaver);
	weave_frames(weaver, is_counted ? first_counted(weaver) : 0);
	if (!attachment->nr_calls)
		return count_loops(weaver) || !weaver->is_whole ? attachment->gap : SCRIPT_GAP_NONE;
	if (weaver->is_whole ? weaver->nr_placed == attachment->nr_calls : weaver->nr_placed)
		return SCRIPT_GAP_NONE;
	weaver->nr_woven = weaver->nr_placed = 0;
	weave_frames(weaver, NO_ID);
	return SCRIPT_GAP_NO_HOST;
}

u32 weave(struct resolved *resolved, const u64 *chain, struct unwound_frame *frames, u64 *woven)
{
	const struct sample *sample = &resolved->record.sample;
	struct weaver weaver = { sample->attachment, .frames = frames,
				 .is_whole = sample->walk.stop == WALK_WHOLE, .woven = woven };

	while (weaver.first < sample->nr_callchain && chain[weaver.first++] != PERF_CONTEXT_USER)
		;
	weaver.chain = chain + weaver.first;
	weaver.nr = sample->nr_callchain - weaver.first;
	if (weaver.nr && weaver.attachment && weaver.attachment->interpreter.ops)
		resolved->script_gap = weave_calls(&weaver);
	else
		weave_frames(&weaver, NO_ID);
	return weaver.nr_woven;
}

/* SPDX-License-Identifier: GPL-2.0-only */
/* What was learnt at the instant of a live sample, beyond what the kernel puts in it. */
#ifndef PERFSF_UNWIND_ATTACHMENT_H
#define PERFSF_UNWIND_ATTACHMENT_H

#include "util/chain/woven.h"
#include "util/runtime/interpreter.h"
#include "util/unwind/unwind.h"

/* This is a struct script_call that has been named. Its frame may be CODE_IS_HIDDEN. */
struct named_script_call {
	u32 frame, anchor;
};

struct attachment {
	/* It has no frames unless the BPF program left a walk unfinished. */
	struct partial_walk partial;
	/* It then also gives what frame pointers lead to, as in struct unwind_sample. */
	const u64 *fp_chain;
	u32 nr_fp_chain;
	/* The sampled code is in the library of --heap, whose frames are left out. */
	bool starts_in_hooks;
	/* Unless this is NULL, the hooks want the rules of the frames in it, under @salt. */
	struct heap_rule_slot *hook_rules;
	u64 salt;

	/* The rest is for a process with an interpreter, whose ops are NULL otherwise. */
	struct interpreter interpreter;
	/* The sampled stack pointer, and the low half of that of each frame that BPF found. */
	u64 sp;
	const u32 *sps;
	u32 nr_sps;
	/* The calls are in order from the innermost. There are none if there is a gap. */
	enum script_gap gap;
	const struct named_script_call *calls;
	u32 nr_calls;
	/* If a trace is running: its script frame or NO_ID, and where its native frame ends. */
	u32 trace;
	u64 trace_frame_end;
	/* As in struct unwind_sample. */
	u64 leaf_sp;
};

/* The result is right if it is within 2 GiB of the sampled stack pointer. */
static inline u64 attachment__widen(const struct attachment *attachment, u32 low_half)
{
	return attachment->sp + (s32)(low_half - (u32)attachment->sp);
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Chooses the step from a frame that no table describes in full. Both the walk in user space and
 * the BPF program are compiled from this file, so it reads no memory and uses only kernel types.
 */
#ifndef PERFSF_UNWIND_STEP_H
#define PERFSF_UNWIND_STEP_H

#include "arch/shape.h"

#define STACK_WORD 8
/* A frame record holds a saved frame pointer and a return address. */
#define FRAME_RECORD_SIZE 16
/* A prologue pushes at most this many registers before it sets the frame pointer. */
#define MAX_PROLOGUE_PUSHES 8
/* No frame is this large, so an address further above the stack pointer is on another stack. */
#define MAX_FRAME_SIZE (1 << 28)

/* A trampoline has no frame pointer. On x86-64 it goes on with "add $8,%rsp; ret". */
#define TRAMPOLINE_END "\x48\x83\xc4\x08\xc3"
#define TRAMPOLINE_END_SIZE (sizeof(TRAMPOLINE_END) - 1)

/* What was learnt by decoding the instructions at an address. */
struct code_shape {
	struct frame_shape frame;
	bool has_code, has_frame;
	/* This is also true if the code cannot be read. */
	bool may_follow_call;
	/* A table covers the function, and the function points the frame pointer at its record. */
	bool sets_frame_pointer;
	/* The function's runtime says that @frame lies on another stack, or may do so. */
	bool switches_stack;
	/* That frame is the caller's, because the function has none. */
	bool hides_caller;
	/* The runtime knows that the frame pointer says nothing here. */
	bool is_opaque;
	/* An enum stack_end. */
	__u8 end;
};

struct frame_state {
	/* If @sp_unknown, the true stack pointer may be above @sp. */
	__u64 sp, fp;
	bool sp_unknown, has_fp;
	/* The pc is where the code stopped, and not a return address. */
	bool exact;
	bool has_link_register;
	/* A table gave the pc, so it is what the callee will return to. */
	bool from_table;
	/*
	 * The stack or the link register suggests that the frame pointer belongs to a caller. This
	 * is needed only if code_shape__needs_sign().
	 */
	bool has_other_caller;
};

enum step_choice {
	/* The step comes from the code, so the return address must be seen to follow a call. */
	CHOICE_UNPROVEN_STEP,
	/* That must also be in a file, because the step assumes that a call returns. */
	CHOICE_TENTATIVE_STEP,
	CHOICE_STEP,
	/* The step may lead to another stack. */
	CHOICE_SWITCH,
	CHOICE_OUTERMOST,
	/* The same, and the pc is the start of a function that no call has led to. */
	CHOICE_FIBER_ENTRY,
	/* The frame pointer may belong to a caller, and following it would leave a frame out. */
	CHOICE_DOUBT,
	/* The frame pointer does not point up this stack. */
	CHOICE_STRAY_POINTER,
};

static inline bool step_choice__is_step(enum step_choice choice)
{
	return choice <= CHOICE_SWITCH;
}

/* Tells whether the return address that @choice gave is borne out by the code before it. */
static inline bool code_shape__proves(const struct code_shape *code, enum step_choice choice)
{
	return code->may_follow_call && (code->has_code || choice == CHOICE_UNPROVEN_STEP);
}

static inline bool code_shape__is_fiber_entry(const struct code_shape *code)
{
	return code->end == STACK_WAS_MADE || !code->may_follow_call;
}

static inline bool code_shape__needs_sign(const struct code_shape *code,
					  const struct frame_state *state)
{
	return state->exact && !code->has_frame;
}

/* Tells whether the frame that the code suggests has its record at the frame pointer. */
static inline bool frame_shape__agrees(const struct frame_shape *frame,
				       const struct frame_state *state)
{
	if (frame->from_fp)
		return true;
	if (state->has_link_register && frame->ra_offset != frame->fp_offset + STACK_WORD)
		return false;
	return state->sp_unknown ||
	       state->sp + frame->cfa_offset + frame->ra_offset == state->fp + STACK_WORD;
}

static inline enum step_choice follow_frame_record(const struct code_shape *code,
						   const struct frame_state *state,
						   struct frame_shape *step)
{
	/* Without a link register, the call has put the record at the top of the frame. */
	__s32 size = state->has_link_register && code->has_frame ? -code->frame.fp_offset :
								   FRAME_RECORD_SIZE;

	/* Any code may keep 0 in the register, so that alone does not end a stack. */
	if (state->fp % STACK_WORD || state->fp - state->sp > MAX_FRAME_SIZE)
		return CHOICE_STRAY_POINTER;
	*step = (struct frame_shape){ .cfa_offset = size,
				      .fp_offset = -size,
				      .ra_offset = STACK_WORD - size,
				      .from_fp = true,
				      .sp_unknown = code->has_frame ? code->frame.sp_unknown :
								      state->has_link_register };
	return CHOICE_STEP;
}

/*
 * In a prologue, in an epilogue and in code without a frame pointer, the register belongs to the
 * caller. So the instructions decide, if we have them.
 */
static inline enum step_choice code_shape__choose_step(const struct code_shape *code,
						       const struct frame_state *state,
						       struct frame_shape *step)
{
	bool has_record = state->has_fp && state->fp;

	if (state->from_table && !state->exact && code_shape__is_fiber_entry(code))
		return CHOICE_FIBER_ENTRY;
	if (code->end == STACK_ENDS || (code->end == STACK_MAY_END && state->has_fp && !state->fp))
		return CHOICE_OUTERMOST;
	*step = code->frame;
	if (code->is_opaque)
		return CHOICE_STRAY_POINTER;
	if (code->switches_stack)
		return has_record && state->fp % STACK_WORD == 0 ? CHOICE_SWITCH :
								   CHOICE_STRAY_POINTER;
	if (code->has_frame && !code->frame.tentative)
		return state->sp_unknown && !code->frame.from_fp ? CHOICE_DOUBT :
								   CHOICE_UNPROVEN_STEP;
	if (code->has_frame && !code->frame.from_fp && !state->has_link_register &&
	    !(has_record && frame_shape__agrees(&code->frame, state)))
		return CHOICE_TENTATIVE_STEP;
	if (!state->has_fp ||
	    (code->has_frame && state->fp && !frame_shape__agrees(&code->frame, state)))
		return CHOICE_DOUBT;
	if (code_shape__needs_sign(code, state) && state->has_other_caller)
		return CHOICE_DOUBT;
	return follow_frame_record(code, state, step);
}

/*
 * A frame record may be anywhere in an AArch64 frame, so following one loses the stack pointer.
 * This finds it again in a function whose table gives @frame. Returns 0 if it cannot.
 */
static inline __u64 code_shape__find_sp(const struct code_shape *code,
					const struct frame_shape *frame,
					const struct frame_state *state)
{
	__u64 sp = state->fp - frame->fp_offset - frame->cfa_offset;

	if (!state->has_fp || !code->sets_frame_pointer || !frame->fp_offset ||
	    frame->ra_offset != frame->fp_offset + STACK_WORD || sp - state->sp > MAX_FRAME_SIZE)
		return 0;
	return sp;
}

#endif

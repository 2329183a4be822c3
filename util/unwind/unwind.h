/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns registers and a copy of the stack into a call chain. The input is not trusted. */
#ifndef PERFSF_UNWIND_UNWIND_H
#define PERFSF_UNWIND_UNWIND_H

#include "arch/arch.h"
#include "util/base/diag.h"
#include "util/base/intern.h"
#include "util/chain/walk.h"
#include "util/process/address-space.h"

/*
 * The unwind tables of objects, each opened when a walk first needs it. Any thread may use them.
 * The objects must outlive them.
 */
struct unwind_tables;

/* Damaged tables are reported to @diag. */
struct unwind_tables *unwind_tables__new(struct diag *diag);
/* Makes walks skip the tables of one kind. Call it before the first walk. */
void unwind_tables__ignore(struct unwind_tables *tables, enum walk_source source);
/*
 * Frees the tables of an object that is about to be freed. Call unwind_tables__compact() after the
 * last. No walk may be under way.
 */
void unwind_tables__forget(struct unwind_tables *tables, struct object *object);
void unwind_tables__compact(struct unwind_tables *tables);
/* Use no unwinder once this has changed: a new object may have an old one's address. */
u64 unwind_tables__nr_forgotten(const struct unwind_tables *tables);
void unwind_tables__free(struct unwind_tables *tables);
DEFINE_AUTO(unwind_tables)

/* The frames that the BPF program found, and the state of the one that it could not step from. */
struct partial_walk {
	const u64 *chain;
	u32 nr;
	/* These include the step to @pc, which came from @last_source. */
	u16 steps[NR_WALK_SOURCES];
	u8 last_source;
	u64 pc, sp, fp, link;
	bool exact, sp_unknown;
	/* The enum step_choice that gave @pc. */
	u8 choice;
	/* A copy of the stack from @sp on, and the size that it could have had. */
	struct bytes stack;
	u64 stack_room;
};

struct unwind_sample {
	/* This is NULL for a CPU that is not supported. */
	const struct arch *arch;
	const struct address_space *space;
	/*
	 * A PERF_SAMPLE_REGS_ABI_* value. @regs has a value in host order for each bit of the mask.
	 */
	u64 regs_abi;
	u64 regs_mask;
	const u64 *regs;
	/* The part of the copy that the kernel filled, and the size that it could have filled. */
	struct bytes stack;
	u64 stack_room;
	/* The copy's byte order is not the host's. */
	bool swap;
	/* The thread was running in the kernel. */
	bool in_kernel;
	/* The process from which generated code can be read, or 0 if the sample is not live. */
	pid_t live_pid;
	u64 time;
	/* The user addresses that the kernel found by frame pointers, if it was asked to. */
	const u64 *fp_chain;
	u32 nr_fp_chain;
	/* This may be NULL. */
	const struct partial_walk *partial;
	/* Unless it is 0, the innermost frame of generated code ends here with a frame record. */
	u64 generated_frame_end;
	/* Unless it is 0, the leaf's rule is right only for this stack pointer. */
	u64 leaf_sp;
};

/* Returns 0 for a register that the sample lacks. */
u64 unwind_sample__register(const struct unwind_sample *sample, u8 reg);

/* An unwinder caches rules, and belongs to one thread. */
struct unwinder;

/* Starts loading the parts of the copy that a walk is likely to read, this many walks ahead. */
#define UNWIND_PREFETCH_DISTANCE 2
void unwinder__prefetch(struct unwinder *unwinder, const struct unwind_sample *sample);

struct unwinder *unwinder__new(struct unwind_tables *tables);
void unwinder__free(struct unwinder *unwinder);
DEFINE_AUTO(unwinder)

/*
 * Writes at most @max addresses to @chain, innermost first, and returns their number. A caller's
 * address is its return address less one. The address is exact for the leaf, for a signal
 * trampoline and for the code that a signal interrupted. Only the leaf may lie outside the
 * mappings. The chain is empty if the sample has no pc, or if exec has replaced its program.
 */
u32 unwinder__walk(struct unwinder *unwinder, const struct unwind_sample *sample, u64 *chain,
		   u32 max, struct walk_status *status);

enum frame_kind {
	/* The frame is waiting for a call to return. */
	FRAME_CALLER,
	/* The sample or a signal stopped the frame at exactly its address. */
	FRAME_INTERRUPTED,
	/* The frame is the code that a signal handler returns to. */
	FRAME_SIGNAL_TRAMPOLINE,
};

struct unwound_frame {
	/*
	 * The stack pointer that the frame has when it runs again, or 0 if the sample gives none.
	 * The frame's variables lie between this and the next frame's. On AArch64, a step by the
	 * frame pointer gives only a lower bound.
	 */
	u64 sp;
	/* The number of the script frame that names it, or NO_ID. */
	u32 name;
	/* An enum frame_kind. */
	u8 kind;
	/* The enum walk_source of the rule that led to this frame. The leaf has NR_WALK_SOURCES. */
	u8 source;
};

/* Works like unwinder__walk(), and describes the frame of each address in @frames. */
u32 unwinder__walk_frames(struct unwinder *unwinder, const struct unwind_sample *sample, u64 *chain,
			  struct unwound_frame *frames, u32 max, struct walk_status *status);

/*
 * Does for a chain from the BPF program what only user space can. It may cut the chain, or add
 * frames up to @max. @frames may be NULL. Returns the new number of frames.
 */
u32 unwinder__review(struct unwinder *unwinder, const struct unwind_sample *sample, u64 *chain,
		     struct unwound_frame *frames, u32 nr, u32 max, struct walk_status *status);

#endif

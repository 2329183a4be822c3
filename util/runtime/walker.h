/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A walker unwinds and names a runtime's generated code by reading the structures of the running
 * process. Those are not trusted, and may have changed since the sample. One thread at a time uses
 * a walker.
 */
#ifndef PERFSF_RUNTIME_WALKER_H
#define PERFSF_RUNTIME_WALKER_H

#include "util/cfi/evaluate.h"
#include "util/chain/walk.h"
#include "util/object/script-frames.h"

struct walked_process {
	pid_t pid;
	const struct arch *arch;
	struct object_set *objects;
	/* The clock of the samples. */
	clockid_t clock;
};

struct walked_frame {
	/* A step replaces these by the caller's. */
	struct registers *regs;
	const struct memory *stack;
	u64 time;
	bool exact;

	/* The number of the script frame that names it. It stays NO_ID if that is unknown. */
	u32 name;
	/* With WALK_COPY_TOO_SMALL, the address that the copy lacks. */
	u64 unreadable;
	/* The caller is other code, so its address must be seen to follow a call. */
	bool is_unproven;
};

struct frame_walker;

struct frame_walker_ops {
	/* The object that its frames belong to. */
	const char *module;
	/* Returns NULL if the runtime has not started yet. @space is needed only for the call. */
	struct frame_walker *(*open)(const struct walked_process *process,
				     const struct address_space *space);
	void (*free)(struct frame_walker *walker);
	/* Tells whether the code at @address is the walker's to unwind. */
	bool (*owns)(const struct frame_walker *walker, u64 address);
	/* Returns WALK_UNKNOWN once it has reached the caller, and otherwise why it cannot. */
	enum walk_stop (*step)(struct frame_walker *walker, struct walked_frame *frame);
};

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The named frames that stand for a stack which a wait or a waker does not have. */
#ifndef PERFSF_CAPTURE_WAIT_LABELS_H
#define PERFSF_CAPTURE_WAIT_LABELS_H

#include "util/base/clock.h"
#include "util/object/object.h"
#include "util/perfdata/record.h"

/* Without privileges, only waits of this length have stacks. */
#define MIN_READ_WAIT (10 * NSEC_PER_MSEC)
#define LABEL_WORDS 3

enum wait_label {
	LABEL_SHORT_WAITS,
	LABEL_NO_STACK,
	LABEL_RUNNABLE,
	LABEL_UNSAMPLED,
	LABEL_TIMER,
	LABEL_INTERRUPT,
	LABEL_UNKNOWN_WAKER,
	NR_WAIT_LABELS
};

struct wait_labels {
	struct object_set *objects;
	/* These are numbers of script frames. */
	u32 frames[NR_WAIT_LABELS];
};

/* False when memory runs out. */
bool wait_labels__init(struct wait_labels *labels, struct object_set *objects);
/* Returns the frame for a thread that is not recorded. */
u32 wait_labels__other_thread(const struct wait_labels *labels, const char *name);
/*
 * Makes @frame the only user frame of @sample, whose chain must hold kernel frames alone. The new
 * chain goes to @room, which has LABEL_WORDS more words than that.
 */
void sample__end_in_label(struct sample *sample, u64 *room, u32 frame);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Carries records from the rings to a pipeline that runs on a thread of its own, so that neither
 * a slow disk nor the building of an unwind table keeps the rings from being drained.
 */
#ifndef PERFSF_RECORD_CONVEYOR_H
#define PERFSF_RECORD_CONVEYOR_H

#include "util/record/pipeline.h"

/* The longest that conveyor__drain() may go uncalled. */
#define CONVEYOR_TICK (100 * NSEC_PER_MSEC)

struct conveyor;

/* Until conveyor__finish(), only its thread may use @pipeline. */
struct conveyor *conveyor__new(struct rings *rings, const struct events *events,
			       struct pipeline *pipeline);
/* The pipeline is far behind. Records are left in the rings, where the kernel counts any loss. */
bool conveyor__is_full(const struct conveyor *conveyor);
/* Asks for a new file after the records that the rings hold now. */
void conveyor__rotate(struct conveyor *conveyor);
/* Says that the events have just been enabled, on threads that were there before. */
void conveyor__sampling_began(struct conveyor *conveyor);
/* False once anything has failed. */
bool conveyor__drain(struct conveyor *conveyor);
/* Drains the rings a last time, waits for the file to be finished, and frees @conveyor. */
bool conveyor__finish(struct conveyor *conveyor, GError **err);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Once records of mappings and threads are lost, any process may have changed. So all that is known
 * of each is hidden behind one mapping of LOST_MAPPING_PATH, its threads lose their names, and it
 * is read again from /proc. That shows the present, while the stream is still in the past: what was
 * read waits until the stream has caught up, and then fills only what the kernel has not reported.
 */
#ifndef PERFSF_CAPTURE_RECOVERY_H
#define PERFSF_CAPTURE_RECOVERY_H

#include "util/capture/synthesize.h"
#include "util/capture/tracking-loss.h"

struct proc_reading {
	/* The stream must have passed this time before @raw is true. */
	u64 time;
	s32 pid;
	/* A COMM, MMAP2 or EXIT record. NULL follows the last mapping of a process. */
	union perf_event *raw;
};

/* Start with zeros and the public fields. */
struct mapping_recovery {
	/* This takes the records that are made. Its time is set here. */
	struct synthesizer to;
	/* It has seen every record but those that were made during the current call. */
	struct machine *machine;
	clockid_t clock;
	struct object_set *objects;

	/* Private. The number of losses so far, and when the last one ended. */
	u32 losses;
	u64 loss_end;
	/* What was read from /proc, oldest first. Those before @first have been used. */
	VEC(struct proc_reading) readings;
	u32 first;
};

void mapping_recovery__release(struct mapping_recovery *recovery);
bool mapping_recovery__begin(struct mapping_recovery *recovery,
			     const struct tracking_loss_record *loss, GError **err);
/*
 * Takes each of the kernel's records, and makes those that must go before it. Clears *@keep if a
 * lost record may have superseded this one.
 */
bool mapping_recovery__follow(struct mapping_recovery *recovery, const struct record *record,
			      bool *keep, GError **err);

#endif

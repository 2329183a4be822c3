/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Notices that records of mappings and threads were lost, before any later sample is let out. The
 * kernel's LOST record is no use for that: it is written only with the ring's next record.
 */
#ifndef PERFSF_CAPTURE_TRACKING_LOSS_H
#define PERFSF_CAPTURE_TRACKING_LOSS_H

#include "util/capture/events.h"

/* This type exists only in raw batches. */
#define RECORD_TRACKING_LOSS 0x10000

/* Any records between these two times may be missing. It is ordered by @begin. */
struct tracking_loss_record {
	struct perf_event_header header;
	u64 begin, end;
};

/* Start with zeros. */
struct tracking_loss_detector {
	u64 round_began, lost_before;
	/* The earliest time at which a ring of this round may have been full, or 0. */
	u64 full_at;
};

/* Call this before reading the rings for tracking. */
void tracking_loss_detector__begin_round(struct tracking_loss_detector *detector,
					 const struct events *events);
/* Call this for each record of such a ring, and then once with the bytes that it gave. */
void tracking_loss_detector__note_record(struct tracking_loss_detector *detector, struct ring *ring,
					 u32 type, u64 time);
void tracking_loss_detector__note_ring(struct tracking_loss_detector *detector, struct ring *ring,
				       size_t taken);
/* Returns true, and fills in @loss, if records have been lost since the last time. */
bool tracking_loss_detector__end_round(struct tracking_loss_detector *detector,
				       const struct events *events,
				       struct tracking_loss_record *loss);

#endif

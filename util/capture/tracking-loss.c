// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/tracking-loss.h"

#include <limits.h>

/* This covers a mapping with the longest path, and a LOST record before it. */
#define MAX_TRACKING_RECORD (PATH_MAX + 256)

void tracking_loss_detector__begin_round(struct tracking_loss_detector *detector,
					 const struct events *events)
{
	detector->round_began = clock__now(events->plan->options->clock);
	detector->full_at = 0;
}

static void suspect(struct tracking_loss_detector *detector, const struct ring *ring)
{
	detector->full_at = MIN(detector->full_at ?: UINT64_MAX, MAX(ring->latest, 1));
}

void tracking_loss_detector__note_record(struct tracking_loss_detector *detector, struct ring *ring,
					 u32 type, u64 time)
{
	/* A LOST record at the start of a pass tells of a loss that the last pass has found. */
	if (type == PERF_RECORD_LOST && ring->is_being_read)
		suspect(detector, ring);
	ring->is_being_read = true;
	ring->latest = time;
}

void tracking_loss_detector__note_ring(struct tracking_loss_detector *detector, struct ring *ring,
				       size_t taken)
{
	/* A ring can also fill up while it is being read, so what the last pass took counts too. */
	if (taken && ring->last_taken + taken + MAX_TRACKING_RECORD >= ring->size)
		suspect(detector, ring);
	ring->last_taken = taken;
	ring->is_being_read = false;
}

bool tracking_loss_detector__end_round(struct tracking_loss_detector *detector,
				       const struct events *events,
				       struct tracking_loss_record *loss)
{
	u64 before = detector->lost_before;

	if (!detector->full_at)
		return false;
	/* Before Linux 6.0 there is no count to ask for, so a full ring has to count as a loss. */
	if (plan__tracking(events->plan)->read_format & PERF_FORMAT_LOST) {
		detector->lost_before = events__lost(events, events->plan->events.nr - 1);
		if (detector->lost_before == before)
			return false;
	}
	/* The count includes what any ring has lost since this round read it. */
	*loss = (struct tracking_loss_record){ { RECORD_TRACKING_LOSS, 0, sizeof(*loss) },
					       MIN(detector->full_at, detector->round_began),
					       clock__now(events->plan->options->clock) };
	return true;
}

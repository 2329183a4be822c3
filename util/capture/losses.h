/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counts what the kernel could not put in the rings. A LOST record does not say which event lost
 * samples, and may never come, so we ask the events for their own counts where they keep them.
 */
#ifndef PERFSF_CAPTURE_LOSSES_H
#define PERFSF_CAPTURE_LOSSES_H

#include "util/capture/events.h"
#include "util/capture/stats.h"

/* Start with zeros and the public fields. */
struct loss_counter {
	const struct events *events;
	struct capture_stats *stats;

	/* Private. */
	VEC(u64) reported;
	u32 position;
	bool has_news;
	u64 asked_at;
	struct perf_record_lost_samples raw;
	struct gaps reported_gaps;
	struct perf_record_header_event_type gap;
};

/* False when memory runs out. */
bool loss_counter__prepare(struct loss_counter *losses);
void loss_counter__release(struct loss_counter *losses);

/* Takes a LOST record. Returns true if it must be passed on, because its event keeps no count. */
bool loss_counter__note(struct loss_counter *losses, const struct record *record);
/* Whether a loss has been noted, and the events have not been asked for a while before @now. */
bool loss_counter__is_due(const struct loss_counter *losses, u64 now);
/*
 * Call until it returns false, to get a LOST_SAMPLES record for each event that has lost samples
 * since it was last asked, and a record for each total of the gaps that has grown. A record is
 * valid until the next call.
 */
bool loss_counter__next(struct loss_counter *losses, u64 now, struct record *record);

#endif

// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/losses.h"

/* Asking takes a system call for each event, thread and CPU. */
#define ASK_INTERVAL (250 * NSEC_PER_MSEC)

bool loss_counter__prepare(struct loss_counter *losses)
{
	return vec__pad(&losses->reported, losses->events->opened->events.nr);
}

void loss_counter__release(struct loss_counter *losses)
{
	vec__release(&losses->reported);
}

static enum event_role role_of(const struct loss_counter *losses, const struct event *event)
{
	return event ? events__planned(losses->events, event)->role : ROLE_TRACKING;
}

static bool takes_samples(const struct loss_counter *losses, const struct event *event)
{
	return role_of(losses, event) < ROLE_SWITCHES;
}

static void count_other_records(const struct loss_counter *losses, const struct event *event,
				u64 lost)
{
	bool tracks = role_of(losses, event) == ROLE_TRACKING;

	losses->stats->gaps.totals[tracks ? TOTAL_LOST_TRACKING : TOTAL_LOST_SWITCHES] += lost;
}

bool loss_counter__note(struct loss_counter *losses, const struct record *record)
{
	const struct event *event = record->sample.event;
	bool keeps_count = event && (event->attr.read_format & PERF_FORMAT_LOST);
	u64 lost = record->raw->lost.lost;

	losses->has_news |= keeps_count;
	if (!takes_samples(losses, event)) {
		count_other_records(losses, event, keeps_count ? 0 : lost);
		return false;
	}
	losses->stats->overflowed += lost;
	losses->stats->lost += keeps_count ? 0 : lost;
	return !keeps_count;
}

bool loss_counter__is_due(const struct loss_counter *losses, u64 now)
{
	bool has_gap = memcmp(&losses->stats->gaps, &losses->reported_gaps, sizeof(struct gaps));

	return (losses->has_news || has_gap) && now - losses->asked_at >= ASK_INTERVAL;
}

/* The records that @event has lost since it was last asked. */
static u64 ask(struct loss_counter *losses, const struct event *event)
{
	u64 *reported = &losses->reported.at[event->index], before = *reported;

	*reported = MAX(before, events__lost(losses->events, event->index));
	return *reported - before;
}

static bool next_gap(struct loss_counter *losses, struct record *record)
{
	for (enum gap_total total = 0; total < NR_GAP_TOTALS; total++) {
		u64 *reported = &losses->reported_gaps.totals[total];
		u64 more = losses->stats->gaps.totals[total] - *reported;

		if (!more)
			continue;
		*reported += more;
		losses->gap = gaps__record(total, more);
		*record = (struct record){ (const union perf_event *)&losses->gap };
		return true;
	}
	return false;
}

bool loss_counter__next(struct loss_counter *losses, u64 now, struct record *record)
{
	while (losses->position < losses->reported.nr) {
		const struct event *event = losses->events->opened->events.at[losses->position++];
		u64 lost = ask(losses, event);

		if (!takes_samples(losses, event)) {
			count_other_records(losses, event, lost);
		} else if (lost) {
			losses->stats->lost += lost;
			losses->raw = (struct perf_record_lost_samples){
				{ PERF_RECORD_LOST_SAMPLES, 0, sizeof(losses->raw) }, lost
			};
			*record = (struct record){ (const union perf_event *)&losses->raw,
						   { .event = event, .id = event->ids.at[0] } };
			return true;
		}
	}
	if (next_gap(losses, record))
		return true;
	losses->position = 0;
	losses->has_news = false;
	losses->asked_at = now;
	return false;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/presenter.h"

#include "util/capture/drain.h"
#include "util/stream/stream.h"

bool capture_presenter__prepare(struct capture_presenter *presenter, struct machine *machine)
{
	const struct event *on_cpu = recording__on_cpu_event(presenter->recording);

	presenter->off_cpu = (struct off_cpu){ presenter->events, presenter->stats,
					       presenter->labels, on_cpu ? on_cpu->index : NO_ID };
	presenter->heap = (struct live_heap){ presenter->events, machine };
	presenter->cpu_time =
		(struct cpu_time_check){ presenter->events, presenter->stats, machine };
	cpu_time_check__begin(&presenter->cpu_time);
	presenter->keeps_ids = plan__keeps_ids(presenter->events->plan);
	presenter->losses = (struct loss_counter){ presenter->events, presenter->stats };
	return loss_counter__prepare(&presenter->losses);
}

void capture_presenter__release(struct capture_presenter *presenter)
{
	loss_counter__release(&presenter->losses);
	off_cpu__release(&presenter->off_cpu);
	live_heap__release(&presenter->heap);
}

/* The recording has no tracking event, so its first event stands for that one. */
static const struct resolved *present(struct capture_presenter *presenter,
				      const struct resolved *resolved)
{
	const struct recording *recording = presenter->recording;
	const struct event *opened = resolved->record.sample.event;
	bool is_listed = opened && opened->index < recording->events.nr;
	struct sample *sample = &presenter->current.record.sample;

	if (resolved != &presenter->current)
		presenter->current = *resolved;
	sample->event = recording->events.at[is_listed ? opened->index : 0];
	if (!is_listed || !presenter->keeps_ids)
		sample->id = sample->event->ids.at[0];
	if (!resolved__is_tick(resolved))
		presenter->latest = MAX(presenter->latest, sample->time);
	return &presenter->current;
}

static const struct resolved *present_sample(struct capture_presenter *presenter,
					     const struct resolved *resolved, u64 period)
{
	const struct record *record = &resolved->record;
	struct resolved original;

	/* The resolver unwinds all stack copies or none, so parse this sample again. */
	if (presenter->keep_copies && record->sample.stack_room &&
	    !events__planned(presenter->events, record->sample.event)->unwound) {
		original = *resolved;
		record__parse(&original.record, presenter->events->opened, record->raw);
		resolved = &original;
	}
	present(presenter, resolved);
	presenter->current.record.sample.period = period;
	return &presenter->current;
}

/* Counts a record that is not a sample, and says whether to pass it on. */
static bool is_wanted(struct capture_presenter *presenter, const struct record *record)
{
	switch (record->raw->header.type) {
	case PERF_RECORD_LOST:
		return loss_counter__note(&presenter->losses, record);
	case PERF_RECORD_LOST_SAMPLES:
		presenter->stats->lost += record->raw->lost_samples.lost;
		return true;
	case PERF_RECORD_THROTTLE:
		presenter->stats->throttles++;
		return true;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return presenter->events->plan->options->switch_events;
	default:
		return true;
	}
}

void capture_presenter__flush(struct capture_presenter *presenter)
{
	cpu_time_check__update(&presenter->cpu_time, presenter->last_tick->record.sample.time);
	presenter->out_of_memory |=
		!off_cpu__flush(&presenter->off_cpu, presenter->last_tick->record.sample.time);
	presenter->losses_due = true;
	presenter->held = presenter->last_tick;
}

void capture_presenter__restate_heap(struct capture_presenter *presenter)
{
	const struct tick_record *tick = (const void *)presenter->last_tick->record.raw;

	presenter->out_of_memory |= !live_heap__restate(&presenter->heap, tick->horizon);
}

/* The last tick is not passed on, because the end of the stream follows it at once. */
static void hold_tick(struct capture_presenter *presenter, const struct resolved *tick)
{
	bool is_last = tick->record.raw->header.misc & TICK_LAST;

	/* The events were disabled before the last tick, so their counts are not ahead of it. */
	if (is_last) {
		cpu_time_check__update(&presenter->cpu_time, UINT64_MAX);
		presenter->out_of_memory |=
			!off_cpu__flush(&presenter->off_cpu, presenter->events->disabled_at);
	}
	presenter->last_tick = tick;
	presenter->held = is_last ? NULL : tick;
	presenter->losses_due =
		is_last || loss_counter__is_due(&presenter->losses, tick->record.sample.time);
}

static const struct resolved *next_loss(struct capture_presenter *presenter)
{
	struct resolved loss = *presenter->last_tick;

	if (!loss_counter__next(&presenter->losses, loss.record.sample.time, &loss.record))
		return NULL;
	loss.record.sample.time = presenter->latest;
	return present(presenter, &loss);
}

/* The next record that needs nothing more from the resolver, or NULL. */
static const struct resolved *next_due(struct capture_presenter *presenter)
{
	const struct resolved *next = off_cpu__next(&presenter->off_cpu);

	if (next)
		return present(presenter, next);
	if (presenter->heap.due.nr && live_heap__next(&presenter->heap, &presenter->current))
		return present(presenter, &presenter->current);
	if (presenter->losses_due && (next = next_loss(presenter)))
		return next;
	presenter->losses_due = false;
	return presenter->held ? present(presenter, g_steal_pointer(&presenter->held)) : NULL;
}

const struct resolved *capture_presenter__next(struct capture_presenter *presenter,
					       struct resolver *resolver, GError **err)
{
	const struct resolved *next;

	while (!(next = next_due(presenter)) && (next = resolver__pull(resolver, err))) {
		const struct record *record = &next->record;
		u64 period = record->sample.period;

		if (next->script_gap)
			presenter->stats->gaps.totals[TOTAL_SCRIPT_GAPS + next->script_gap]++;
		if (presenter->events->plan->options->off_cpu)
			presenter->out_of_memory |=
				!off_cpu__follow(&presenter->off_cpu, next, &period);
		if (presenter->events->heap)
			presenter->out_of_memory |= !live_heap__follow(&presenter->heap, next);
		if (presenter->out_of_memory) {
			fail_memory(err);
			return NULL;
		}
		if (resolved__is_tick(next))
			hold_tick(presenter, next);
		else if (record->raw->header.type != PERF_RECORD_SAMPLE)
			presenter->held = is_wanted(presenter, record) ? next : NULL;
		else if (events__planned(presenter->events, record->sample.event)->role ==
			 ROLE_SAMPLING)
			return present_sample(presenter, next, period);
	}
	return next;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/duplicates.h"

/* The id whose records are kept, for one event of one thread on one CPU. */
struct kept_id {
	u32 event, cpu;
	u64 id;
	/* The time of the last sample that was kept. */
	u64 time;
};

struct kept_ids {
	VEC(struct kept_id) ids;
};

static void free_kept_ids(void *value)
{
	struct kept_ids *kept = value;

	if (kept)
		vec__release(&kept->ids);
	free(kept);
}

/* NULL when memory runs out. */
static struct kept_id *kept_id_for(struct duplicate_filter *filter, const struct sample *sample)
{
	const struct kept_id first = { sample->event->index, sample->cpu, sample->id };
	struct kept_ids *kept = pid_map__find_or_add(&filter->threads, sample->tid, sizeof(*kept));

	if (!kept)
		return NULL;
	vec__for_each(known, &kept->ids)
		if (known->event == first.event && known->cpu == first.cpu)
			return known;
	return vec__push(&kept->ids, first) ? &kept->ids.at[kept->ids.nr - 1] : NULL;
}

bool duplicate_filter__check(struct duplicate_filter *filter, const struct record *record,
			     bool *is_duplicate)
{
	u32 type = record->raw->header.type;
	struct kept_id *kept;

	*is_duplicate = false;
	/* These records are about an event, and not about a thread. */
	if (type == PERF_RECORD_LOST || type == PERF_RECORD_THROTTLE ||
	    type == PERF_RECORD_UNTHROTTLE || type == PERF_RECORD_READ || !record->sample.event)
		return true;
	kept = kept_id_for(filter, &record->sample);
	if (!kept)
		return false;
	*is_duplicate = kept->id != record->sample.id;
	/* Some kernels give all samples of one software event the first one's id and time. */
	if (!*is_duplicate && type == PERF_RECORD_SAMPLE) {
		*is_duplicate = kept->time == record->sample.time;
		kept->time = record->sample.time;
	}
	if (!*is_duplicate && (type == PERF_RECORD_EXIT || type == PERF_RECORD_FORK))
		free_kept_ids(pid_map__remove(&filter->threads, (s32)record->raw->fork.tid));
	return true;
}

void duplicate_filter__release(struct duplicate_filter *filter)
{
	pid_map__release(&filter->threads, free_kept_ids);
}

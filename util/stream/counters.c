// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/counters.h"

bool counters__apply_to(const struct sample *sample)
{
	return sample->read && (sample->event->attr.read_format & PERF_FORMAT_ID);
}

void counters__start(struct counters *counters, const struct resolved *leader)
{
	counters->leader = leader;
	counters->next_value = 0;
}

static u64 movement(struct counters *counters, const struct sample *sample, struct read_value value)
{
	/* Inherited counters share an id, and each thread has its own value. */
	struct last_count key = { value.id, sample->event->attr.inherit ? sample->tid : -1 };
	u32 index = intern_by(&counters->seen, last_value, &key);
	u64 before;

	if (index == NO_ID) {
		counters->out_of_memory = true;
		return 0;
	}
	before = counters->seen.at[index].last_value;
	counters->seen.at[index].last_value = value.value;
	return value.value >= before ? value.value - before : value.value;
}

const struct resolved *counters__next(struct counters *counters, const struct recording *recording)
{
	const struct sample *leader = counters->leader ? &counters->leader->record.sample : NULL;

	while (leader && counters->next_value < sample__nr_read_values(leader)) {
		struct read_value value = sample__read_value(leader, counters->next_value++);
		const struct event *event = recording__event_by_id(recording, value.id);
		u64 period = event ? movement(counters, leader, value) : 0;
		struct sample *member = &counters->member.record.sample;

		if (!period)
			continue;
		counters->member = *counters->leader;
		member->event = event;
		member->id = value.id;
		member->period = period;
		/* The layout of these fields depends on the attr, and the member's may differ. */
		if (event->attr.read_format != leader->event->attr.read_format)
			member->read = NULL;
		if (event->attr.sample_regs_user != leader->event->attr.sample_regs_user)
			member->user_abi = 0;
		if (event->attr.sample_regs_intr != leader->event->attr.sample_regs_intr)
			member->intr_abi = 0;
		return &counters->member;
	}
	counters->leader = NULL;
	return NULL;
}

void counters__release(struct counters *counters)
{
	intern__release(&counters->seen);
}

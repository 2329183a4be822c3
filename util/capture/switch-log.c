// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/switch-log.h"

#include <sys/mman.h>
#include <unistd.h>

#include "util/event/counter.h"

/* A thread that has run for longer since it woke has been back in its own code. */
#define MAX_TIME_TO_STOP 200000

struct logged_switch {
	struct perf_event_header header;
	u64 time;
};

struct switch_log {
	struct perf_event_mmap_page page;
};

/* The mapping keeps the event open. A ring that is only readable is overwritten, here backwards. */
struct switch_log *switch_log__new(pid_t tid)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.context_switch = 1,
		.write_backward = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	struct counter counter;
	void *ring;

	if (!counter__open(&counter, &attr, (struct counter_place){ tid, -1, -1 }, NULL))
		return NULL;
	ring = mmap(NULL, 2 * (size_t)getpagesize(), PROT_READ, MAP_SHARED, counter.fd, 0);
	counter__close(&counter);
	return ring == MAP_FAILED ? NULL : ring;
}

void switch_log__free(struct switch_log *log)
{
	munmap(log, 2 * (size_t)getpagesize());
}

static const struct logged_switch *switch_at(const struct switch_log *log, u64 age)
{
	u64 position = log->page.data_head + age * sizeof(struct logged_switch);

	return (const void *)((const u8 *)log + log->page.data_offset +
			      position % log->page.data_size);
}

/* Switches out and in take turns, and the newest is that of the stop. */
u64 switch_log__last_wait(const struct switch_log *log)
{
	u64 nr = MIN(-log->page.data_head, log->page.data_size) / sizeof(struct logged_switch),
	    run = 0;

	for (u64 age = 0; age + 2 < nr; age += 2) {
		const struct logged_switch *in = switch_at(log, age + 1),
					   *out = switch_at(log, age + 2);

		run += switch_at(log, age)->time - in->time;
		if (run > MAX_TIME_TO_STOP || (in->header.misc & PERF_RECORD_MISC_SWITCH_OUT))
			break;
		if (!(out->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT))
			return switch_at(log, 0)->time - out->time;
	}
	return 0;
}

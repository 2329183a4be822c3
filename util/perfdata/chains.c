// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/chains.h"

#define MARKER_NAME "perf-sf call chains"

/* Every version of perf skips this obsolete record, but stops at one of an unknown type. */
struct perf_record_header_event_type chains__marker(void)
{
	return (struct perf_record_header_event_type){
		.header = { .type = PERF_RECORD_HEADER_EVENT_TYPE,
			    .size = sizeof(struct perf_record_header_event_type) },
		.event_type = { .event_id = CHAINS_VERSION, .name = MARKER_NAME },
	};
}

u32 chains__marker_version(const union perf_event *raw)
{
	if (raw->header.type != PERF_RECORD_HEADER_EVENT_TYPE ||
	    raw->header.size < sizeof(raw->event_type) ||
	    memcmp(raw->event_type.event_type.name, MARKER_NAME, sizeof(MARKER_NAME)) != 0)
		return 0;
	return MIN(raw->event_type.event_type.event_id, UINT32_MAX);
}

bool chains__copies_stack(const struct perf_event_attr *attr)
{
	const u64 fields = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

	return (attr->sample_type & fields) == fields;
}

struct perf_event_attr chains__stored_attr(const struct perf_event_attr *opened)
{
	struct perf_event_attr stored = *opened;

	stored.sample_type &= ~(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	stored.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_TRANSACTION;
	stored.sample_regs_user = 0;
	stored.sample_stack_user = 0;
	stored.exclude_callchain_user = 0;
	return stored;
}

bool chains__holds_walk(const struct recording *recording, const struct perf_event_attr *attr)
{
	const u64 wanted = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_TRANSACTION;

	return recording->chains_version &&
	       (attr->sample_type & (wanted | PERF_SAMPLE_STACK_USER)) == wanted;
}

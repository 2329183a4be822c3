// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/named-record.h"

#define TEXTS_AT offsetof(struct perf_record_header_event_type, event_type.name)

void named_record__make(union perf_event *out, u64 number, const char *const *texts)
{
	size_t end = TEXTS_AT, size;

	for (; *texts; texts++)
		end = stpcpy((char *)out + end, *texts) + 1 - (char *)out;
	size = MAX((end + sizeof(u64) - 1) & -sizeof(u64), sizeof(out->event_type));
	memset((char *)out + end, 0, size - end);
	out->header = (struct perf_event_header){ PERF_RECORD_HEADER_EVENT_TYPE, 0, size };
	out->event_type.event_type.event_id = number;
}

struct cursor named_record__texts(const union perf_event *raw, const char *name)
{
	struct cursor body = cursor__make(raw, raw->header.size, false);

	cursor__take(&body, TEXTS_AT);
	if (raw->header.type != PERF_RECORD_HEADER_EVENT_TYPE ||
	    strcmp(cursor__string(&body), name) != 0)
		cursor__take(&body, UINT64_MAX);
	return body;
}

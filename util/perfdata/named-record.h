/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What perf-sf adds to a recording is in records of an obsolete type. Every version of perf skips
 * those, but stops at one of an unknown type. Each has a number, a name and then further texts.
 */
#ifndef PERFSF_PERFDATA_NAMED_RECORD_H
#define PERFSF_PERFDATA_NAMED_RECORD_H

#include "util/base/cursor.h"
#include "util/perfdata/record.h"

/* @texts starts with the name and ends with NULL. @out must have room for them. */
void named_record__make(union perf_event *out, u64 number, const char *const *texts);
/* Returns a cursor over the texts that follow @name, or one that has overrun for another record. */
struct cursor named_record__texts(const union perf_event *raw, const char *name);

static inline u64 named_record__number(const union perf_event *raw)
{
	return raw->event_type.event_type.event_id;
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* How perf-sf keeps unwound call chains in an ordinary perf.data: Documentation/file-format.md. */
#ifndef PERFSF_PERFDATA_CHAINS_H
#define PERFSF_PERFDATA_CHAINS_H

#include "util/perfdata/record.h"

#define CHAINS_VERSION 1

/* The record that goes first in the data of a recording that follows these conventions. */
struct perf_record_header_event_type chains__marker(void);
/* The version that @raw announces, or 0 if it is no marker. */
u32 chains__marker_version(const union perf_event *raw);

/* Whether the samples of an event with @attr hold what unwinding needs. */
bool chains__copies_stack(const struct perf_event_attr *attr);
/* The attr to store for an event whose stack copies have been unwound. */
struct perf_event_attr chains__stored_attr(const struct perf_event_attr *opened);
/* Whether the samples of an event with @attr carry a walk status. */
bool chains__holds_walk(const struct recording *recording, const struct perf_event_attr *attr);

#endif

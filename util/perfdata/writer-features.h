/* SPDX-License-Identifier: GPL-2.0-only */
/* Encodes the header features of a recording, for the writer. */
#ifndef PERFSF_PERFDATA_WRITER_FEATURES_H
#define PERFSF_PERFDATA_WRITER_FEATURES_H

#include "util/perfdata/recording.h"
#include "util/perfdata/write-buffer.h"

/* Appends nothing if @recording lacks @feature. */
void feature__encode(const struct recording *recording, enum feature feature,
		     struct write_buffer *out);
/* Returns @attr with the size that a file stores for it. */
struct perf_event_attr feature__sized_attr(const struct perf_event_attr *attr);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The bytes of a recording's header features, for the writer. */
#ifndef PERFSF_PERFDATA_WRITER_FEATURES_H
#define PERFSF_PERFDATA_WRITER_FEATURES_H

#include "util/perfdata/recording.h"

/* Appends nothing where @recording lacks @feature. */
void feature__encode(const struct recording *recording, enum feature feature, GByteArray *out);
/* @attr as a file holds it. */
struct perf_event_attr feature__sized_attr(const struct perf_event_attr *attr);

static inline void bytes__put(GByteArray *out, const void *data, size_t size)
{
	if (size)
		g_byte_array_append(out, data, size);
}

#define bytes__put_value(out, type, ...) bytes__put(out, &(type){ __VA_ARGS__ }, sizeof(type))

/* With zeros, up to a multiple of 8 bytes from @start. */
static inline void bytes__pad(GByteArray *out, size_t start)
{
	bytes__put(out, &(u64){ 0 }, (start - out->len) % sizeof(u64));
}

#endif

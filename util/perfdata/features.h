/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_PERFDATA_FEATURES_H
#define PERFSF_PERFDATA_FEATURES_H

#include "util/base/cursor.h"

/* A string is stored as a length, and then that many bytes, one of which is a NUL. */
static inline const char *feature__take_string(struct cursor *cursor)
{
	struct cursor field = cursor__split(cursor, cursor__u32(cursor));

	return cursor__string(&field);
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the running kernel's tracepoints, which are named SYSTEM:EVENT. Nothing here mounts
 * tracefs. If it is absent or closed to the user, the error says what to do.
 */
#ifndef PERFSF_TRACEPOINT_TRACEFS_H
#define PERFSF_TRACEPOINT_TRACEFS_H

#include "util/base/error.h"

/*
 * Returns the sorted names that match the glob SYSTEM:EVENT, if any. Free them with g_strfreev().
 */
char **tracefs__match(const char *pattern, GError **err);
/* Finds the attr.config value of a tracepoint. */
bool tracefs__id(const char *name, u64 *id, GError **err);
/* Returns where a tracepoint's raw data has a field of a plain type, or 0 if that is not known. */
u32 tracefs__field_offset(const char *name, const char *field);
/* Builds FEATURE_TRACING_DATA for the tracepoints with these attr.config values. */
GBytes *tracefs__tracing_data(const u64 *ids, size_t nr_ids, GError **err);

#endif

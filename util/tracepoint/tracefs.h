/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The running kernel's tracepoints, named SYSTEM:EVENT. Nothing here mounts tracefs: where it is
 * absent or closed to the user, the error says what to do.
 */
#ifndef PERFSF_TRACEPOINT_TRACEFS_H
#define PERFSF_TRACEPOINT_TRACEFS_H

#include "util/base/error.h"

/* The names that the glob SYSTEM:EVENT matches, sorted; perhaps none. Free with g_strfreev(). */
char **tracefs__match(const char *pattern, GError **err);
/* The attr.config of a tracepoint. */
bool tracefs__id(const char *name, u64 *id, GError **err);
/* The contents of FEATURE_TRACING_DATA for the tracepoints with these attr.config values. */
GBytes *tracefs__tracing_data(const u64 *ids, size_t nr_ids, GError **err);

#endif

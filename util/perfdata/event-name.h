/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's names for the kernel's generic events. */
#ifndef PERFSF_PERFDATA_EVENT_NAME_H
#define PERFSF_PERFDATA_EVENT_NAME_H

#include <linux/perf_event.h>

#include "util/base/types.h"

/* Appends the name of a hardware, software or cache event. False if there is no such event. */
bool event_name__append_generic(GString *name, u32 type, u64 config);
/* A name for any event, with its modifiers. Free it with g_free(). */
char *event_name__from_attr(const struct perf_event_attr *attr);

#endif

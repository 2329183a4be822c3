/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_PERFDATA_ATTR_TEXT_H
#define PERFSF_PERFDATA_ATTR_TEXT_H

#include <linux/perf_event.h>

#include "util/base/types.h"

/*
 * Appends each field of @attr that is not 0, in perf's words and order, with commas between.
 * @equals stands between a name and its value.
 */
void attr__append_text(GString *text, const struct perf_event_attr *attr, const char *equals);

#endif

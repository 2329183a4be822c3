/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of the generic events, which every kernel knows by number. */
#ifndef PERFSF_EVENT_NAMES_H
#define PERFSF_EVENT_NAMES_H

#include <linux/perf_event.h>

#include "util/base/error.h"

/* Sets type and config for a hardware, software, cache or rNNN event. */
bool generic_event__parse(const char *name, struct perf_event_attr *attr);
/* The events of PERF_TYPE_HARDWARE, _SOFTWARE or _HW_CACHE, sorted and NULL-terminated. */
char **generic_event__names(u32 type);
/* An event's other name, or NULL. */
const char *generic_event__alias(const char *name);

/* Sorts @names and frees the array. Returns its strings as a list that ends with NULL. */
char **event_names__finish(GPtrArray *names);

#endif

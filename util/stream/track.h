/* SPDX-License-Identifier: GPL-2.0-only */
/* Applies the records that change threads and mappings. */
#ifndef PERFSF_STREAM_TRACK_H
#define PERFSF_STREAM_TRACK_H

#include "util/object/object.h"
#include "util/perfdata/record.h"
#include "util/process/machine.h"

/* False when memory runs out. */
bool track__apply(struct machine *machine, struct object_set *objects, const union perf_event *raw);

/* Whether @mapping only hides others that may have been replaced. It may be NULL. */
bool mapping__is_lost(const struct mapping *mapping);

#endif

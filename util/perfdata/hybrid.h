/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A CPU with several kinds of core has a PMU for each, so one event of the user's is recorded as
 * several, such as cpu_core/cycles/ and cpu_atom/cycles/. Readers show these as one.
 */
#ifndef PERFSF_PERFDATA_HYBRID_H
#define PERFSF_PERFDATA_HYBRID_H

#include "util/perfdata/recording.h"

/* Sets pmu, merged_name and first_part in each event. False when memory runs out. */
bool recording__merge_hybrid_events(struct recording *recording);

#endif

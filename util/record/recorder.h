/* SPDX-License-Identifier: GPL-2.0-only */
/* One run of perf-sf record. */
#ifndef PERFSF_RECORD_RECORDER_H
#define PERFSF_RECORD_RECORDER_H

#include "util/record/options.h"
#include "util/record/summary.h"

/*
 * Records until the target ends, the time is up or a signal arrives. It takes over the process's
 * signals and limits, and must be called before there are threads. The caller frees summary->name.
 */
bool recorder__run(const struct record_options *options, struct record_summary *summary,
		   GError **err);

#endif

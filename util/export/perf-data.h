/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a recording with stack copies into one with call chains, which stock perf reads. */
#ifndef PERFSF_EXPORT_PERF_DATA_H
#define PERFSF_EXPORT_PERF_DATA_H

#include "util/base/output.h"
#include "util/base/source.h"
#include "util/sample/options.h"

/*
 * Standard output and pipes get perf's pipe form. Of the selection, CPUs and times apply; any other
 * criterion is refused. The caller commits @output.
 */
bool export__perf_data(struct source *source, const struct read_options *options,
		       struct output *output, GError **err);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the reports that came with a sample into its attachment. */
#ifndef PERFSF_CAPTURE_REPORTS_H
#define PERFSF_CAPTURE_REPORTS_H

#include "util/capture/interpreters.h"

/*
 * @interpreter is that of the sample's process. Without a report of the script's frames, the sample
 * gets @gap. The attachment is taken from @arena, and points into @reports, which must be aligned.
 */
void sample__attach_reports(struct sample *sample, struct bytes reports,
			    struct interpreters *interpreters,
			    const struct interpreter *interpreter, enum script_gap gap,
			    struct arena *arena);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the likely reason why a capture had no samples. */
#ifndef PERFSF_CAPTURE_NO_SAMPLES_H
#define PERFSF_CAPTURE_NO_SAMPLES_H

#include "util/capture/events.h"
#include "util/capture/stats.h"

/* The events were enabled for @duration nanoseconds, or never if it is 0. Free with g_free(). */
char *no_samples__explain(const struct events *events, const struct capture_stats *stats,
			  u64 duration);

#endif

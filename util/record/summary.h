/* SPDX-License-Identifier: GPL-2.0-only */
/* The figures and advice that are printed after a recording. */
#ifndef PERFSF_RECORD_SUMMARY_H
#define PERFSF_RECORD_SUMMARY_H

#include "util/capture/stats.h"
#include "util/stream/cuts.h"

/* Zeroed is empty. */
struct record_summary {
	struct capture_stats capture;
	u64 samples, bytes, files;
	/* The number of samples for each way that a walk can end. */
	struct cuts cuts;
	struct walk_setup setup;
	/* The name of the last file. */
	char *name;
};

/* One line of figures, then a line for each thing that the user should know. */
char *record_summary__text(const struct record_summary *summary);

#endif

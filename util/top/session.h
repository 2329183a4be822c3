/* SPDX-License-Identifier: GPL-2.0-only */
/* Samples a live target and shows its snapshots, in the terminal UI or as tables of text. */
#ifndef PERFSF_TOP_SESSION_H
#define PERFSF_TOP_SESSION_H

#include "util/capture/options.h"
#include "util/capture/stats.h"
#include "util/import/import.h"
#include "util/ui/report-view.h"

enum decay {
	DECAY_SLOWLY,
	DECAY_AT_ONCE,
	DECAY_NEVER,
	NR_DECAYS
};

struct top_options {
	struct report_view *view;
	/* This has the same meaning as in struct annotate_options. */
	const char *const *prefix_maps;
	/* The nanoseconds from one table to the next. */
	u64 interval;
	/* It is 0 if the user gave no number. */
	u32 entries;
	enum decay decay;
	bool in_tui;
};

/* For the UI, the diag of @sampling must not print. Its warnings are printed at the end. */
bool top__run(const struct top_options *options, struct capture_options *sampling,
	      const struct import_options *import, struct capture_stats *stats, GError **err);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Declares the options of `perf-sf report`, which report-options.c parses and report.c uses. */
#ifndef PERFSF_BUILTIN_REPORT_H
#define PERFSF_BUILTIN_REPORT_H

#include "builtin/input.h"
#include "util/ui/report-view.h"

enum report_mode {
	REPORT_TABLE,
	REPORT_HEADER_ONLY,
	REPORT_STATS,
	REPORT_PROCESSES,
	REPORT_UNWIND_STATS
};

struct report {
	struct input *input;
	enum report_mode mode;
	struct report_view view;
	GPtrArray *prefix_maps;
	u64 time_quantum;
	enum choice colour, tui;
	bool threshold_given;
	/*
	 * The user gave an option that affects only text output, which the terminal UI would
	 * ignore.
	 */
	bool wants_text;
	bool header;
};

/* Parses the command line into @report, and exits if an option is wrong. */
void report__parse(struct report *report, int argc, char **argv);
void report__release(struct report *report);

#endif

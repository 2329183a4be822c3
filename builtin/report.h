/* SPDX-License-Identifier: GPL-2.0-only */
/* Declares the options of `perf-sf report`, which report-options.c parses and report.c uses. */
#ifndef PERFSF_BUILTIN_REPORT_H
#define PERFSF_BUILTIN_REPORT_H

#include "builtin/input.h"
#include "util/import/import.h"
#include "util/ui/report-view.h"

enum report_mode {
	REPORT_TABLE,
	REPORT_HEADER_ONLY,
	REPORT_STATS,
	REPORT_PROCESSES,
	REPORT_UNWIND_STATS,
	REPORT_DUMP
};

struct report {
	struct input *input;
	enum report_mode mode;
	struct report_view view;
	GPtrArray *prefix_maps;
	u64 time_quantum;
	enum choice colour, tui;
	/* With --web, this is the path of the page, or "" for a temporary one. */
	const char *web;
	bool with_source;
	bool threshold_given;
	/*
	 * The user gave an option that affects only text output, which the terminal UI would
	 * ignore.
	 */
	bool wants_text;
	bool header, topology, thread_counts;
	/* The lists of -F, joined, or NULL. */
	char *fields;
};

/* Its input is a struct report, and its first two children get that report's input. */
extern const struct argp report_argp;

/* Call these before and after parsing. The second exits if the options contradict each other. */
void report__init(struct report *report);
void report__check(struct report *report);
/* Returns what the profile must be loaded with. */
struct import_options report__import_options(struct report *report, bool for_tui);
/* Chooses colours and the width by where standard output leads. Call it before the pager starts. */
void report__suit_output(struct report *report);
void report__release(struct report *report);

#endif

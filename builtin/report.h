/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of `perf-sf report` share. */
#ifndef PERFSF_BUILTIN_REPORT_H
#define PERFSF_BUILTIN_REPORT_H

#include "builtin/input.h"
#include "util/ui/text.h"

/* For an option whose default depends on the input. */
enum choice {
	UNCHOSEN,
	CHOSEN_NO,
	CHOSEN_YES
};

enum report_mode {
	REPORT_TABLE,
	REPORT_HEADER_ONLY,
	REPORT_STATS,
	REPORT_UNWIND_STATS
};

struct report {
	struct input *input;
	enum report_mode mode;
	struct sort_order order;
	struct text_options text;
	const char *event;
	GPtrArray *prefix_maps;
	GRegex *parent;
	u64 time_quantum;
	enum branch_view branch_view;
	enum choice children, group, colour, tui;
	/* The parts of -g that were given. */
	enum choice bottom_up;
	bool chain_mode_given, chain_key_given, threshold_given;
	/* An option was given that shapes the text, and that the terminal UI would ignore. */
	bool wants_text;
	bool header, json, only_with_parent, only_named;
};

/* Exits on a bad option. */
void report__parse(struct report *report, int argc, char **argv);
void report__release(struct report *report);

struct stream;

/* Prints what a recording says about itself, as --header does. */
void report__describe(const struct stream *stream);

/* These read a recording without making a profile of it. */
bool report__print_stats(const struct report *report, const char *path, GError **err);
/* Prints nothing, and leaves *@printed false, for an input of another kind. */
bool report__print_header(const struct report *report, const char *path, bool *printed,
			  GError **err);

#endif

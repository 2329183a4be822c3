/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A whole report as text or JSON. This chooses the defaults that depend on the profile, decides
 * which events share a table, and prints the tables with their notes.
 */
#ifndef PERFSF_UI_REPORT_VIEW_H
#define PERFSF_UI_REPORT_VIEW_H

#include "util/sample/options.h"
#include "util/ui/text.h"

/* An option whose default depends on the input has one of these values. */
enum choice {
	UNCHOSEN,
	CHOSEN_NO,
	CHOSEN_YES
};

static inline bool is_chosen(enum choice choice, bool otherwise)
{
	return choice == UNCHOSEN ? otherwise : choice == CHOSEN_YES;
}

struct report_view {
	const struct read_options *read;
	struct sort_order order;
	struct text_options text;
	const char *event;
	GRegex *parent;
	enum branch_view branch_view;
	enum choice children, group, bottom_up;
	/* These tell which parts of -g the user gave. */
	bool chain_mode_given, chain_key_given;
	bool json, only_with_parent, only_named;

	/* This is private. It gives each metric the first metric of its table, or NO_ID. */
	u32 *plan;
};

/* These two tell whether the profile must be loaded with source lines, and with inlined frames. */
bool report_view__needs_lines(const struct report_view *view);
bool report_view__needs_inlines(const struct report_view *view);

/* Chooses the remaining defaults. It fails if @profile cannot give what the options ask for. */
bool report_view__prepare(struct report_view *view, const struct profile *profile, GError **err);
/* The view must have been prepared. The caller checks @out for write errors. */
bool report_view__print(struct report_view *view, struct profile *profile, FILE *out, GError **err);
void report_view__release(struct report_view *view);

/* Prints the properties and the events of a profile, as the header of an input without one. */
void profile__print_properties(const struct profile *profile, FILE *out);

#endif

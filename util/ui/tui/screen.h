/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The terminal UI is a stack of screens, each a list of lines with a cursor. A line is made only
 * when it is drawn, so the length of a list costs nothing.
 */
#ifndef PERFSF_UI_TUI_SCREEN_H
#define PERFSF_UI_TUI_SCREEN_H

#include "util/analyze/annotate/annotate.h"
#include "util/analyze/graph/cost-graph.h"
#include "util/ui/tui/terminal.h"
#include "util/ui/tui/tui.h"

struct screen;

struct screen_type {
	/* The keys that matter most, for the last row. */
	const char *hints;
	/* The costs that it shows are those of tui->metric and tui->zoom. */
	bool (*load)(struct screen *screen, GError **err);
	void (*heading)(struct screen *screen, GString *out);
	enum style (*line)(struct screen *screen, u32 index, GString *out);
	/* The rest may be NULL. The function at the cursor, or NO_ID. */
	u32 (*function)(struct screen *screen);
	/* Gets each key first. False leaves it to the keys that all screens share. */
	bool (*key)(struct screen *screen, int key);
	void (*release)(struct screen *screen);
};

/* The first member of each type's own struct. */
struct screen {
	const struct screen_type *type;
	struct tui *tui;
	struct screen *below;
	u32 nr_lines;
	u32 cursor;
	u32 top;
	/* Columns scrolled off to the left. */
	u32 shift;
	/* To be loaded before it is next drawn. */
	bool stale;
};

struct tui {
	struct profile *profile;
	const struct tui_options *options;
	/* The caller's, with a diag that does not write over the screen. */
	struct read_options read;
	struct annotate_options annotate;
	struct terminal *terminal;
	struct screen *screen;
	struct annotator *annotator;
	struct filter *filter;

	u32 metric;
	struct zoom zoom;
	/* Of the metric and the zoom, but for its object: that only picks lines. */
	struct cost_graph *graph;
	struct cost unzoomed_total;
	/* Strings: what the figures leave out. */
	GPtrArray *notes;
	GPtrArray *symbol_notes;

	/* Percentages are of the zoomed total. */
	bool relative;
	/* Costs are shown, and not percentages. */
	bool absolute;
	GString *search;
	/* Replaces the hints until the next key. */
	GString *message;
	/* A failure, which ends the UI. */
	GError *error;
};

/* Shows a new screen of @size bytes, zeroed; it is loaded before it is drawn. */
void *tui__push(struct tui *tui, const struct screen_type *type, size_t size);
void tui__pop(struct tui *tui);
/* As if the user had pressed @key. */
void tui__press(struct tui *tui, int key);
/* Edits @text on the last row. False when the user gives up. */
bool tui__prompt(struct tui *tui, const char *question, GString *text);
/* @text holds tui->search, in any case. */
bool tui__matches(const struct tui *tui, const char *text);
void tui__draw(struct tui *tui);
/* Lines that fit on the screen. */
u32 tui__page_size(const struct tui *tui);

/* After a change of the metric or the zoom. */
void tui__reload(struct tui *tui);
/* The metric's costs within @zoom. */
struct slice *tui__slice(struct tui *tui, const struct zoom *zoom, unsigned int flags,
			 GError **err);
double tui__percent(const struct tui *tui, u64 value);
enum style style_of_percent(double percent);

/* Columns that the lists share. */
void tui__append_heading(const struct tui *tui, GString *out, const char *first,
			 const char *second);
void tui__append_cost(const struct tui *tui, GString *out, u64 value, u64 whole);
u64 tui__whole(const struct tui *tui);
void tui__append_object(const struct tui *tui, GString *out, u32 function);

void tui__show_functions(struct tui *tui);
void tui__show_tree(struct tui *tui, bool bottom_up);
void tui__show_calls(struct tui *tui, u32 function);
void tui__show_annotation(struct tui *tui, u32 function);
void tui__show_help(struct tui *tui);
void tui__show_information(struct tui *tui);
void tui__show_actions(struct tui *tui, u32 function);
void tui__show_threads(struct tui *tui);

#endif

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
	/* The last row shows these hints about the most important keys. */
	const char *hints;
	/* This loads the costs for tui->metric and tui->zoom. */
	bool (*load)(struct screen *screen, GError **err);
	void (*heading)(struct screen *screen, GString *out);
	enum style (*line)(struct screen *screen, u32 index, GString *out);
	/*
	 * This and the following callbacks may be NULL. It returns the function at the cursor, or
	 * NO_ID.
	 */
	u32 (*function)(struct screen *screen);
	/*
	 * This gets each key first, and returns false to pass it on to the keys that all screens
	 * share.
	 */
	bool (*key)(struct screen *screen, int key);
	void (*release)(struct screen *screen);
	/*
	 * This changes the ids that the screen keeps from those of @old to those of tui->profile. A
	 * live view stands still while a screen without it is open.
	 */
	void (*carry)(struct screen *screen, const struct profile *old);
};

/* The struct of each type of screen has this as its first member. */
struct screen {
	const struct screen_type *type;
	struct tui *tui;
	struct screen *below;
	u32 nr_lines;
	u32 cursor;
	u32 top;
	/* This many columns are scrolled off to the left. */
	u32 shift;
	/* The screen must be loaded before it is next drawn. */
	bool stale;
	/* That is because the profile is newer, so the user's place in it must be kept. */
	bool is_carried;
};

struct tui {
	struct profile *profile;
	const struct tui_options *options;
	/* This copies the caller's options, with a diag that does not write over the screen. */
	struct read_options read;
	struct annotate_options annotate;
	struct terminal *terminal;
	struct screen *screen;
	struct annotator *annotator;
	struct filter *filter;

	u32 metric;
	struct zoom zoom;
	/*
	 * The graph is of the current metric and zoom. A zoom to an object only hides lines of it.
	 */
	struct cost_graph *graph;
	struct cost unzoomed_total;
	/* Each note is a string that says what the figures leave out. */
	GPtrArray *notes;
	GPtrArray *symbol_notes;

	/* Percentages are of the zoomed total. */
	bool relative;
	/* Costs are shown, and not percentages. */
	bool absolute;
	/* The user has stopped a live view. */
	bool is_frozen;
	GString *search;
	/* The message replaces the hints until the next key. */
	GString *message;
	/* Setting this ends the UI. */
	GError *error;
};

/*
 * Shows a new screen, whose struct has @size bytes and starts as zeros. It is loaded before it is
 * drawn.
 */
void *tui__push(struct tui *tui, const struct screen_type *type, size_t size);
void tui__pop(struct tui *tui);
/* Waits for a key. A live view goes on meanwhile, and gives PRESS_NONE_YET when it has changed. */
int tui__key(struct tui *tui, bool in_prompt);
bool tui__press_live_key(struct tui *tui, int key);
/* Returns the id that @function of @old has in tui->profile, which gets it if need be. */
u32 tui__carry_function(struct tui *tui, const struct profile *old, u32 function);
/* Acts as if the user had pressed @key. */
void tui__press(struct tui *tui, int key);
/*
 * Asks @question on the last row and puts the answer in @text. Returns false if the user cancels.
 */
bool tui__prompt(struct tui *tui, const char *question, GString *text);
/* Tells whether @text contains tui->search, ignoring case. */
bool tui__matches(const struct tui *tui, const char *text);
void tui__draw(struct tui *tui);
/* Returns the number of lines that fit on the screen. */
u32 tui__page_size(const struct tui *tui);

/* Computes the costs again, after a change of the metric or the zoom. */
void tui__reload(struct tui *tui);
/* Returns the current metric's costs within @zoom. */
struct slice *tui__slice(struct tui *tui, const struct zoom *zoom, unsigned int flags,
			 GError **err);
double tui__percent(const struct tui *tui, u64 value);
enum style style_of_percent(double percent);

/* These append the columns that several screens have. */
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

/* SPDX-License-Identifier: GPL-2.0-only */
/* Lets the user browse a profile in the terminal. */
#ifndef PERFSF_UI_TUI_TUI_H
#define PERFSF_UI_TUI_TUI_H

#include "util/sample/options.h"
#include "util/profile/profile.h"

enum live_state {
	LIVE_QUIET,
	/* There is a newer profile to take. */
	LIVE_NEWS,
	/* The UI must end, for an error or a signal. */
	LIVE_OVER,
};

/* A source of ever newer profiles, which all have the same metrics. */
struct tui_live {
	/* Returns after a short time, and at once when a key is pressed. */
	enum live_state (*follow)(void *context, GError **err);
	/* The profile before the result must stay valid until the next call. */
	struct profile *(*take)(void *context, GError **err);
	/* Goes on to the next way of forgetting samples, and returns a sentence about it. */
	const char *(*change_decay)(void *context);
	/* If @path is empty, it is set to the name that was chosen. */
	bool (*save)(void *context, struct profile *profile, GString *path, GError **err);
	void *context;
};

struct tui_options {
	/* The title shows this name of the input. */
	const char *title;
	/* These give the selection, the warnings to show, and where annotate finds the objects. */
	const struct read_options *read;
	/* This has the same meaning as in struct annotate_options. */
	const char *const *prefix_maps;
	/* The UI starts with this metric. */
	u32 metric;
	/* Start sorted by self cost, as for --no-children. */
	bool by_self;
	/* Start trees from the callees' end, as for -g callee. */
	bool bottom_up;
	/* It is NULL unless the profile is of a running target. */
	const struct tui_live *live;
};

/* Tells whether standard output is a terminal that can show the UI, and there is a keyboard. */
bool tui__available(void);

/* Keys come from /dev/tty, so the input may be a pipe. */
bool tui__run(struct profile *profile, const struct tui_options *options, GError **err);

#endif

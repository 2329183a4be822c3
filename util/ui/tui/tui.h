/* SPDX-License-Identifier: GPL-2.0-only */
/* Lets the user browse a profile in the terminal. */
#ifndef PERFSF_UI_TUI_TUI_H
#define PERFSF_UI_TUI_TUI_H

#include "util/sample/options.h"
#include "util/profile/profile.h"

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
};

/* Tells whether standard output is a terminal that can show the UI, and there is a keyboard. */
bool tui__available(void);

/* Keys come from /dev/tty, so the input may be a pipe. */
bool tui__run(struct profile *profile, const struct tui_options *options, GError **err);

#endif

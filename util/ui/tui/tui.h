/* SPDX-License-Identifier: GPL-2.0-only */
/* The terminal UI: a profile to browse until the user quits. */
#ifndef PERFSF_UI_TUI_TUI_H
#define PERFSF_UI_TUI_TUI_H

#include "util/sample/options.h"
#include "util/profile/profile.h"

struct tui_options {
	/* The input's name, for the title. */
	const char *title;
	/* Has the selection, the warnings to show, and where annotate finds the objects. */
	const struct read_options *read;
	/* As in struct annotate_options. */
	const char *const *prefix_maps;
	/* The metric to start with. */
	u32 metric;
	/* Start sorted by self cost, as for --no-children. */
	bool by_self;
	/* Start trees from the callees' end, as for -g callee. */
	bool bottom_up;
};

/* Standard output is a terminal that can show the UI, and there is a keyboard. */
bool tui__available(void);

/* Keys come from /dev/tty, so the input may be a pipe. */
bool tui__run(struct profile *profile, const struct tui_options *options, GError **err);

#endif

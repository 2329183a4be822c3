/* SPDX-License-Identifier: GPL-2.0-only */
/* The terminal itself: lines of text in a few styles, and keys. One can be open at a time. */
#ifndef PERFSF_UI_TUI_TERMINAL_H
#define PERFSF_UI_TUI_TERMINAL_H

#include "util/base/error.h"

enum style {
	STYLE_PLAIN,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_FAINT,
	STYLE_HEADING,
	STYLE_WARNING,
	STYLE_BAR,
	STYLE_CURSOR,
	NR_STYLES
};

/* A key is a Unicode character, or one of these. */
enum {
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 0x1b,
	PRESS_UP = 0x110000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_BACKSPACE,
	PRESS_HELP,
	/* A new size, or a key that means nothing here. */
	PRESS_NOTHING,
	/* The terminal has gone. */
	PRESS_HANG_UP,
};

struct terminal;

/* Until it is freed, a signal that ends the program first restores the terminal. */
struct terminal *terminal__new(GError **err);
void terminal__free(struct terminal *terminal);
DEFINE_AUTO(terminal)

int terminal__rows(const struct terminal *terminal);
int terminal__columns(const struct terminal *terminal);

/* Fills a row with @text, less its first @skip columns. What is not printable becomes '?'. */
void terminal__draw(struct terminal *terminal, int row, const char *text, u32 skip,
		    enum style style);
/* Shows what was drawn, and waits. */
int terminal__key(struct terminal *terminal);

/* Columns that @text takes. */
u32 terminal__width(const char *text);
/* Appends exactly @width columns: @text made printable, then cut or padded. */
void terminal__append_column(GString *out, const char *text, u32 width);

#endif

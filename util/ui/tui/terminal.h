/* SPDX-License-Identifier: GPL-2.0-only */
/* Draws lines of text in a few styles, and reads keys. Only one terminal can be open at a time. */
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
	/* The window was resized, or the key has no meaning here. */
	PRESS_NOTHING,
	/* No key has been pressed. */
	PRESS_NONE_YET,
	/* The terminal was closed. */
	PRESS_HANG_UP,
};

struct terminal;

/* Until the result is freed, a signal that ends the program first restores the terminal. */
struct terminal *terminal__new(GError **err);
void terminal__free(struct terminal *terminal);
DEFINE_AUTO(terminal)

int terminal__rows(const struct terminal *terminal);
int terminal__columns(const struct terminal *terminal);

/* Fills a row with @text, without its first @skip columns. Unprintable characters become '?'. */
void terminal__draw(struct terminal *terminal, int row, const char *text, u32 skip,
		    enum style style);
/* Shows what was drawn, and returns a key. */
int terminal__key(struct terminal *terminal, bool waits);

/* Returns the width of @text in columns. */
u32 terminal__width(const char *text);
/* Appends exactly @width columns: @text made printable, then cut or padded. */
void terminal__append_column(GString *out, const char *text, u32 width);

#endif

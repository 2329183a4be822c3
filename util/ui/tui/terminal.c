// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/tui/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <locale.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/ui/tui/tui.h"

#define KEYBOARD "/dev/tty"
#define ESCAPE_DELAY_MS 25

static const int fatal_signals[] = {
	SIGHUP,	 SIGINT,  SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGFPE,
	SIGSEGV, SIGPIPE, SIGALRM, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU
};

struct terminal {
	FILE *keyboard;
	SCREEN *screen;
	WINDOW *window;
	attr_t styles[NR_STYLES];
	char *locale;
	sigset_t handled;
};

/* The signal handler restores the terminal from these, because it cannot call curses. */
static struct {
	struct termios modes;
	char sequence[256];
} saved_state;

static void restore_and_die(int number)
{
	file__write_all(STDOUT_FILENO, saved_state.sequence, strlen(saved_state.sequence));
	tcsetattr(STDOUT_FILENO, TCSANOW, &saved_state.modes);
	raise(number);
}

/* This must run before curses starts, which would otherwise take some of these signals. */
static void catch_signals(struct terminal *terminal)
{
	const struct sigaction action = { .sa_handler = restore_and_die, .sa_flags = SA_RESETHAND };

	tcgetattr(STDOUT_FILENO, &saved_state.modes);
	saved_state.sequence[0] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		struct sigaction old;

		if (!sigaction(fatal_signals[i], NULL, &old) && old.sa_handler == SIG_DFL &&
		    !sigaction(fatal_signals[i], &action, NULL))
			sigaddset(&terminal->handled, fatal_signals[i]);
	}
}

static void save_reset_sequence(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++) {
		const char *text = tigetstr(capabilities[i]);
		/* A delay, such as the end of vt100's "\e[m$<2>", is cut off. */
		g_autofree char *codes = text ? g_strndup(text, strcspn(text, "$")) : g_strdup("");

		g_strlcat(saved_state.sequence, codes, sizeof(saved_state.sequence));
	}
}

static void choose_styles(attr_t *styles)
{
	static const short colours[NR_STYLES] = {
		[STYLE_HOT] = COLOR_RED,
		[STYLE_WARM] = COLOR_GREEN,
		[STYLE_FAINT] = COLOR_CYAN,
		[STYLE_WARNING] = COLOR_YELLOW,
	};

	styles[STYLE_HOT] = styles[STYLE_WARNING] = A_BOLD;
	styles[STYLE_HEADING] = A_BOLD | A_UNDERLINE;
	styles[STYLE_BAR] = styles[STYLE_CURSOR] = A_REVERSE;
	if (*(g_getenv("NO_COLOR") ?: "") || !has_colors() || start_color() == ERR ||
	    use_default_colors() == ERR)
		return;
	for (enum style style = 0; style < NR_STYLES; style++)
		if (colours[style] && init_pair(style, colours[style], -1) == OK)
			styles[style] = COLOR_PAIR(style);
	if (init_pair(STYLE_BAR, COLOR_WHITE, COLOR_BLUE) == OK)
		styles[STYLE_BAR] = COLOR_PAIR(STYLE_BAR) | A_BOLD;
}

/*
 * These are declared here because <term.h> defines macros with names such as "lines" and "columns".
 */
extern int setupterm(const char *name, int fd, int *status);
extern int del_curterm(void *term);
extern void *set_curterm(void *term);

bool tui__available(void)
{
	FILE *keyboard;
	bool addressable;
	int status;

	if (!isatty(STDOUT_FILENO) || setupterm(NULL, STDOUT_FILENO, &status) == ERR)
		return false;
	addressable = tigetstr("cup");
	del_curterm(set_curterm(NULL));
	keyboard = fopen(KEYBOARD, "re");
	return keyboard && !fclose(keyboard) && addressable;
}

struct terminal *terminal__new(GError **err)
{
	AUTO(terminal) *terminal = g_new0(struct terminal, 1);

	terminal->locale = g_strdup(setlocale(LC_CTYPE, NULL));
	terminal->keyboard = fopen(KEYBOARD, "re");
	if (!terminal->keyboard) {
		fail_errno(err, "cannot open " KEYBOARD);
		return NULL;
	}
	setlocale(LC_CTYPE, "");
	catch_signals(terminal);
	terminal->screen = newterm(NULL, stdout, terminal->keyboard);
	if (!terminal->screen) {
		fail(err, "cannot use a terminal of type '%s': set TERM, or give --stdio",
		     g_getenv("TERM") ?: "");
		return NULL;
	}
	save_reset_sequence();
	terminal->window = stdscr;
	cbreak();
	noecho();
	curs_set(0);
	keypad(terminal->window, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	choose_styles(terminal->styles);
	return g_steal_pointer(&terminal);
}

void terminal__free(struct terminal *terminal)
{
	if (terminal->screen) {
		endwin();
		delscreen(terminal->screen);
	}
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		if (sigismember(&terminal->handled, fatal_signals[i]))
			signal(fatal_signals[i], SIG_DFL);
	if (terminal->keyboard)
		fclose(terminal->keyboard);
	setlocale(LC_CTYPE, terminal->locale);
	g_free(terminal->locale);
	g_free(terminal);
}

int terminal__rows(const struct terminal *terminal)
{
	return getmaxy(terminal->window);
}

int terminal__columns(const struct terminal *terminal)
{
	return getmaxx(terminal->window);
}

/* Reads the character at *@text, moves past it, and returns its width in columns. */
static u32 take_character(const char **text, wchar_t *character)
{
	gunichar c = g_utf8_get_char_validated(*text, -1);
	bool valid = c < (gunichar)-2;
	int width = valid ? wcwidth(c) : -1;

	*text = valid ? g_utf8_next_char(*text) : *text + 1;
	*character = width < 0 ? L'?' : (wchar_t)c;
	return width < 0 ? 1 : width;
}

void terminal__draw(struct terminal *terminal, int row, const char *text, u32 skip,
		    enum style style)
{
	u32 x = 0, end = skip + terminal__columns(terminal);

	if (wmove(terminal->window, row, 0) == ERR)
		return;
	wattrset(terminal->window, terminal->styles[style]);
	whline(terminal->window, ' ', terminal__columns(terminal));
	while (*text) {
		wchar_t character;
		u32 width = take_character(&text, &character);

		if (x + width > end || x == end)
			break;
		if (x >= skip + !width)
			mvwaddnwstr(terminal->window, row, x - skip, &character, 1);
		x += width;
	}
}

static int translate(wint_t code)
{
	static const int keys[][2] = {
		{ KEY_UP, PRESS_UP },	      { KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },     { KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },     { KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB }, { KEY_BACKSPACE, PRESS_BACKSPACE },
		{ KEY_ENTER, PRESS_ENTER },   { KEY_F(1), PRESS_HELP },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if ((wint_t)keys[i][0] == code)
			return keys[i][1];
	return PRESS_NOTHING;
}

int terminal__key(struct terminal *terminal, bool waits)
{
	wint_t code;

	nodelay(terminal->window, !waits);
	switch (wget_wch(terminal->window, &code)) {
	case KEY_CODE_YES:
		return translate(code);
	case ERR:
		/* A signal, or bytes that are no character, leave the terminal usable. */
		if (!isatty(fileno(terminal->keyboard)))
			return PRESS_HANG_UP;
		return waits ? PRESS_NOTHING : PRESS_NONE_YET;
	default:
		return code == '\b' || code == 0x7f ? PRESS_BACKSPACE : (int)code;
	}
}

u32 terminal__width(const char *text)
{
	wchar_t character;
	u32 width = 0;

	while (*text)
		width += take_character(&text, &character);
	return width;
}

void terminal__append_column(GString *out, const char *text, u32 width)
{
	g_autofree char *printable = text__printable(text);
	const char *end = printable;

	for (const char *next = end; *next; end = next) {
		wchar_t character;
		u32 taken = take_character(&next, &character);

		if (taken > width)
			break;
		width -= taken;
	}
	g_string_append_printf(out, "%.*s%*s", (int)(end - printable), printable, (int)width, "");
}

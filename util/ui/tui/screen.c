// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the stack of screens, and draws the top one. */
#include "util/ui/tui/screen.h"

#include "util/base/text.h"
#include "util/ui/amount.h"
#include "util/ui/colour.h"

#define COST_WIDTH 9
#define MAX_OBJECT_WIDTH 24
/* In a terminal smaller than these sizes, the objects, bars or note are left out to make room. */
#define LEAST_COLUMNS_FOR_OBJECTS 60
#define LEAST_ROWS_FOR_BARS 4
#define LEAST_ROWS_FOR_NOTE 10

void *tui__push(struct tui *tui, const struct screen_type *type, size_t size)
{
	struct screen *screen = g_malloc0(size);

	*screen = (struct screen){ type, tui, tui->screen, .stale = true };
	tui->screen = screen;
	return screen;
}

void tui__pop(struct tui *tui)
{
	struct screen *screen = tui->screen;

	tui->screen = screen->below;
	if (screen->type->release)
		screen->type->release(screen);
	g_free(screen);
}

static bool has_bars(const struct tui *tui)
{
	return terminal__rows(tui->terminal) >= LEAST_ROWS_FOR_BARS;
}

static bool has_note(const struct tui *tui)
{
	return tui->notes->len && terminal__rows(tui->terminal) >= LEAST_ROWS_FOR_NOTE;
}

u32 tui__page_size(const struct tui *tui)
{
	return MAX(terminal__rows(tui->terminal) - (has_bars(tui) ? 3 : 0) - has_note(tui), 1);
}

static void append_zoom(const struct tui *tui, GString *out)
{
	const struct profile *profile = tui->profile;

	if (tui->zoom.tid != CONTEXT_UNKNOWN)
		g_string_append_printf(out, ", Thread: %d", tui->zoom.tid);
	if (tui->zoom.dso != NO_ID)
		g_string_append_printf(out, ", Object: %s", profile->dsos.at[tui->zoom.dso].name);
	if (tui->zoom.function != NO_ID)
		g_string_append_printf(out, ", Function: %s",
				       profile->functions.at[tui->zoom.function].name);
}

static void draw_title(struct tui *tui)
{
	const struct metric *metric = &tui->profile->metrics.at[tui->metric];
	g_autoptr(GString) title = g_string_new(NULL);
	g_autofree char *printable = NULL;

	if (metric->sampled)
		g_string_printf(title, "Samples: %" PRIu64 " of ", tui->graph->total.samples);
	g_string_append_printf(title, "%s '%s'", metric->sampled ? "event" : "Event", metric->name);
	if (tui->profile->metrics.nr > 1)
		g_string_append_printf(title, " (%u of %u)", tui->metric + 1,
				       tui->profile->metrics.nr);
	g_string_append_printf(title, ", Total: %s",
			       amount_of(tui->graph->total.value, metric->unit).text);
	append_zoom(tui, title);
	g_string_append_printf(title, "  [%s]",
			       tui->is_frozen	   ? "frozen: p goes on" :
			       tui->options->title ?:
						     "profile");
	printable = text__printable(title->str);
	terminal__draw(tui->terminal, 0, printable, 0, STYLE_BAR);
}

/* Returns the first row that is left for lines. */
static int draw_bars(struct tui *tui, GString *text)
{
	struct screen *screen = tui->screen;
	int row = 1;

	draw_title(tui);
	if (has_note(tui)) {
		g_string_printf(text, "%u note%s (i): ", tui->notes->len,
				tui->notes->len > 1 ? "s" : "");
		text__append_printable(text, tui->notes->pdata[0]);
		terminal__draw(tui->terminal, row++, text->str, 0, STYLE_WARNING);
	}
	screen->type->heading(screen, g_string_truncate(text, 0));
	terminal__draw(tui->terminal, row++, text->str, screen->shift, STYLE_HEADING);
	terminal__draw(tui->terminal, terminal__rows(tui->terminal) - 1,
		       tui->message->len ? tui->message->str : screen->type->hints, 0, STYLE_BAR);
	return row;
}

static void keep_cursor_in_view(struct screen *screen, u32 page)
{
	screen->cursor = MIN(screen->cursor, MAX(screen->nr_lines, 1) - 1);
	/* After a jump, show what is around the cursor. */
	if (screen->cursor + page < screen->top || screen->cursor > screen->top + page)
		screen->top = screen->cursor - MIN(screen->cursor, page / 2);
	screen->top = MIN(screen->top, MIN(screen->cursor, MAX(screen->nr_lines, page) - page));
	if (screen->cursor >= screen->top + page)
		screen->top = screen->cursor - page + 1;
}

void tui__draw(struct tui *tui)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct screen *screen = tui->screen;
	u32 page = tui__page_size(tui);
	int row;

	keep_cursor_in_view(screen, page);
	row = has_bars(tui) ? draw_bars(tui, text) : 0;
	for (u32 index = screen->top; index < screen->top + page; index++) {
		enum style style = STYLE_PLAIN;

		g_string_assign(text, !index && !screen->nr_lines ? "Nothing to show." : "");
		if (index < screen->nr_lines)
			style = screen->type->line(screen, index, text);
		terminal__draw(tui->terminal, row++, text->str, screen->shift,
			       index == screen->cursor ? STYLE_CURSOR : style);
	}
}

static void edit(GString *text, int key)
{
	if (key == PRESS_BACKSPACE && text->len)
		g_string_truncate(text, g_utf8_prev_char(text->str + text->len) - text->str);
	else if (key < PRESS_UP && g_unichar_isprint(key))
		g_string_append_unichar(text, key);
}

bool tui__prompt(struct tui *tui, const char *question, GString *text)
{
	g_autoptr(GString) answer = g_string_new(NULL);

	for (;;) {
		g_autofree char *line = g_strconcat(question, answer->str, "_", NULL);
		u32 width = terminal__width(line), room = terminal__columns(tui->terminal);
		int key;

		tui__draw(tui);
		terminal__draw(tui->terminal, terminal__rows(tui->terminal) - 1, line,
			       width - MIN(width, room), STYLE_BAR);
		key = tui__key(tui, true);
		if (key == PRESS_ENTER)
			return g_string_assign(text, answer->str);
		if (key == PRESS_ESCAPE || key == PRESS_HANG_UP)
			return false;
		edit(answer, key);
	}
}

bool tui__matches(const struct tui *tui, const char *text)
{
	return strcasestr(text, tui->search->str);
}

u64 tui__whole(const struct tui *tui)
{
	return tui->relative ? tui->graph->total.value : tui->unzoomed_total.value;
}

double tui__percent(const struct tui *tui, u64 value)
{
	return percent_of(value, tui__whole(tui));
}

enum style style_of_percent(double percent)
{
	if (percent >= HOT_PERCENT)
		return STYLE_HOT;
	return percent > WARM_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}

void tui__append_heading(const struct tui *tui, GString *out, const char *first, const char *second)
{
	g_string_append_printf(out, "%*s %*s ", COST_WIDTH, first, COST_WIDTH, second);
}

void tui__append_cost(const struct tui *tui, GString *out, u64 value, u64 whole)
{
	const char *unit = tui->profile->metrics.at[tui->metric].unit;

	if (tui->absolute)
		g_string_append_printf(out, "%*s ", COST_WIDTH, amount_of(value, unit).text);
	else
		g_string_append_printf(out, "%*.2f%% ", COST_WIDTH - 1, percent_of(value, whole));
}

/* If @function is NO_ID, this appends the column's heading. */
void tui__append_object(const struct tui *tui, GString *out, u32 function)
{
	const struct profile *profile = tui->profile;
	int room = terminal__columns(tui->terminal);
	const char *name = "Object";

	if (room < LEAST_COLUMNS_FOR_OBJECTS)
		return;
	if (function != NO_ID)
		name = profile->dsos.at[profile->functions.at[function].dso].name;
	g_string_append_c(out, ' ');
	terminal__append_column(out, name, MIN(room / 5 + 1, MAX_OBJECT_WIDTH));
	g_string_append_c(out, ' ');
}

// SPDX-License-Identifier: GPL-2.0-only
/* Shows the screens of fixed text: help, information, and the menus of actions and of threads. */
#include "util/analyze/select/thread-names.h"
#include "util/base/text.h"
#include "util/ui/tui/screen.h"

struct menu_item {
	char *text;
	int value;
};

struct menu {
	struct screen screen;
	const char *title;
	VEC(struct menu_item) items;
	/* This is called after the menu has closed. It is NULL if there is nothing to choose. */
	void (*choose)(struct tui *tui, int value);
};

static const char *const live_help_lines[] = {
	"While it runs",
	"  p          freeze the view, or go on",
	"  z          let old samples fade, drop them at each refresh, or keep them all",
	"  P          save what is shown, as text or for another tool",
	"",
};

static const char *const help_lines[] = {
	"Everywhere",
	"  Up Down PgUp PgDn Space Home End   move; Left and Right scroll sideways",
	"  q          go back, or quit",
	"  Esc        go back; in the list of functions, undo a search or a zoom",
	"  / n        search, and find the next",
	"  Enter m    a menu for the function",
	"  a          annotate the function",
	"  c          its callers and callees",
	"  T B        the whole call tree, top-down or bottom-up",
	"  t d k f    zoom to a thread, the object, the kernel, the function; or out",
	"  Tab 0-9    the next event, or an event by number; Shift-Tab goes back",
	"  F          percentages of the zoomed total, or of all",
	"  v          costs, or percentages",
	"  i          notes, warnings and facts about the profile",
	"  h ? F1     this help",
	"",
	"Functions and trees",
	"  + -        open to where the calls branch, or close; close the branch",
	"  e          open or close all of the branch",
	"  E C        open all, close all",
	"  b          open to callers (bottom-up), or to callees (top-down)",
	"  o          order by self cost, or by inclusive cost",
	"  L          hide functions under a percentage",
	"",
	"Annotation",
	"  s          source lines, or instructions",
	"  H Tab      the hottest line; the next hottest",
	"  Enter      follow a jump or a call",
};

static const struct menu_item *item_at(const struct screen *screen, u32 index)
{
	return &((const struct menu *)screen)->items.at[index];
}

static bool load_menu(struct screen *screen, GError **err)
{
	screen->nr_lines = ((struct menu *)screen)->items.nr;
	return true;
}

static void menu_heading(struct screen *screen, GString *out)
{
	g_string_append(out, ((struct menu *)screen)->title);
}

static enum style menu_line(struct screen *screen, u32 index, GString *out)
{
	g_string_append(out, item_at(screen, index)->text);
	return STYLE_PLAIN;
}

static bool menu_key(struct screen *screen, int key)
{
	void (*choose)(struct tui *, int) = ((struct menu *)screen)->choose;
	struct tui *tui = screen->tui;
	int value;

	if (key != PRESS_ENTER || !screen->nr_lines)
		return false;
	value = item_at(screen, screen->cursor)->value;
	tui__pop(tui);
	if (choose)
		choose(tui, value);
	return true;
}

static void release_menu(struct screen *screen)
{
	struct menu *menu = (struct menu *)screen;

	vec__for_each(item, &menu->items)
		g_free(item->text);
	vec__release(&menu->items);
}

static const struct screen_type menu_screen = {
	.hints = "Up Down move  Enter choose  / search  q back",
	.load = load_menu,
	.heading = menu_heading,
	.line = menu_line,
	.key = menu_key,
	.release = release_menu,
};

static struct menu *push_menu(struct tui *tui, const char *title, void (*choose)(struct tui *, int))
{
	struct menu *menu = tui__push(tui, &menu_screen, sizeof(*menu));

	menu->title = title;
	menu->choose = choose;
	return menu;
}

static void add_item(struct menu *menu, int value, const char *start, const char *rest)
{
	g_autofree char *text = g_strconcat(start, rest, NULL);
	struct menu_item item = { text__printable(text), value };

	if (vec__push(&menu->items, item))
		return;
	g_free(item.text);
	if (!menu->screen.tui->error)
		fail_memory(&menu->screen.tui->error);
}

void tui__show_help(struct tui *tui)
{
	struct menu *menu = push_menu(tui, "Keys", NULL);

	for (size_t i = 0; tui->options->live && i < ARRAY_SIZE(live_help_lines); i++)
		add_item(menu, 0, live_help_lines[i], NULL);
	for (size_t i = 0; i < ARRAY_SIZE(help_lines); i++)
		add_item(menu, 0, help_lines[i], NULL);
}

static void add_paragraph(struct menu *menu, const char *text)
{
	u32 room = terminal__columns(menu->screen.tui->terminal);
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	g_autoptr(GString) line = g_string_new(NULL);

	for (char **word = words; *word; word++) {
		if (word > words && terminal__width(line->str) + terminal__width(*word) > room) {
			add_item(menu, 0, line->str, NULL);
			g_string_assign(line, "  ");
		}
		g_string_append_printf(line, "%s ", *word);
	}
	add_item(menu, 0, line->str, NULL);
}

static void add_paragraphs(struct menu *menu, const GPtrArray *texts)
{
	for (guint i = 0; texts && i < texts->len; i++)
		add_paragraph(menu, texts->pdata[i]);
}

void tui__show_information(struct tui *tui)
{
	struct menu *menu = push_menu(tui, "About this profile", NULL);

	add_paragraphs(menu, tui->notes);
	add_paragraphs(menu, tui->symbol_notes);
	if (tui->options->read->diag)
		add_paragraphs(menu, diag__warnings(tui->options->read->diag));
	add_paragraphs(menu, diag__warnings(tui->read.diag));
	if (menu->items.nr)
		add_item(menu, 0, "", NULL);
	vec__for_each(property, &tui->profile->properties) {
		g_autofree char *text = g_strconcat(property->key, ": ", property->value, NULL);

		add_paragraph(menu, text);
	}
}

void tui__show_actions(struct tui *tui, u32 id)
{
	const struct function *function = &tui->profile->functions.at[id];
	struct menu *menu = push_menu(tui, "Actions", tui__press);

	add_item(menu, 'a', "Annotate ", function->name);
	add_item(menu, 'c', "Callers and callees of ", function->name);
	if (tui->zoom.function == NO_ID)
		add_item(menu, 'f', "Zoom into stacks with ", function->name);
	else
		add_item(menu, 'f', "Zoom out of the function", NULL);
	if (tui->zoom.dso == NO_ID)
		add_item(menu, 'd', "Zoom into ", tui->profile->dsos.at[function->dso].name);
	else
		add_item(menu, 'd', "Zoom out of the object", NULL);
	add_item(menu, 't',
		 tui->zoom.tid == CONTEXT_UNKNOWN ? "Zoom into a thread" : "Zoom out of the thread",
		 NULL);
	add_item(menu, 'T', "The whole call tree, top-down", NULL);
	add_item(menu, 'B', "The whole call tree, bottom-up", NULL);
}

struct thread_cost {
	s64 tid;

	u64 value;
};

static int compare_thread_costs(const void *left, const void *right, void *unused)
{
	const struct thread_cost *a = left, *b = right;

	return COMPARE(b->value, a->value) ?: COMPARE(a->tid, b->tid);
}

static void add_threads(struct menu *menu, const struct slice *slice,
			const struct thread_names *names)
{
	struct tui *tui = menu->screen.tui;
	INTERN(struct thread_cost) threads = {};

	vec__for_each(row, &slice->rows) {
		const struct context *context = &tui->profile->contexts.at[row->context];
		u32 id = intern_by(&threads, value, &(struct thread_cost){ context->tid });

		if (id == NO_ID) {
			fail_memory(&tui->error);
			break;
		}
		threads.at[id].value += row->cost.value;
	}
	vec__sort(&threads, compare_thread_costs, NULL);
	vec__for_each(thread, &threads) {
		g_autofree char *start = g_strdup_printf(
			"%8.2f%% %9" PRId64 "  ", tui__percent(tui, thread->value), thread->tid);

		if (thread->tid != CONTEXT_UNKNOWN)
			add_item(menu, thread->tid, start,
				 thread_names__get(names, false, thread->tid));
	}
	intern__release(&threads);
}

static void zoom_to_thread(struct tui *tui, int tid)
{
	tui->zoom.tid = tid;
	tui__reload(tui);
}

void tui__show_threads(struct tui *tui)
{
	static const char title[] = "    Share       Tid  Zoom into a thread";
	AUTO(slice) *slice = tui__slice(tui, &tui->zoom, 0, &tui->error);
	AUTO(thread_names) *names = thread_names__new(tui->profile);

	if (slice && (names || fail_memory(&tui->error)))
		add_threads(push_menu(tui, title, zoom_to_thread), slice, names);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the state that the screens share, and handles the keys that work on all of them. */
#include "util/analyze/select/notes.h"
#include "util/ui/tui/screen.h"

#define SCROLL_COLUMNS 8

struct slice *tui__slice(struct tui *tui, const struct zoom *zoom, unsigned int flags, GError **err)
{
	/*
	 * A zoom to a function needs stacks, because edges do not tell under which callers a cost
	 * arose.
	 */
	unsigned int needed = zoom->function != NO_ID ? SLICE_STACKS : 0;
	AUTO(slice) *slice =
		slice__new(tui->profile, tui->metric, &tui->read.selection, flags | needed, err);

	if (!slice)
		return NULL;
	if (flags & SLICE_ANY_LEAF)
		tui->unzoomed_total = slice->total;
	return slice__zoom(slice, zoom, err) ? g_steal_pointer(&slice) : NULL;
}

static void forget_costs(struct tui *tui)
{
	g_clear_pointer(&tui->graph, cost_graph__free);
	g_clear_pointer(&tui->notes, g_ptr_array_unref);
	g_clear_pointer(&tui->symbol_notes, g_ptr_array_unref);
}

void tui__reload(struct tui *tui)
{
	const struct zoom zoom = { tui->zoom.tid, NO_ID, tui->zoom.function };
	AUTO(slice) *slice = tui__slice(tui, &zoom, SLICE_ANY_LEAF, &tui->error);

	if (!slice)
		return;
	forget_costs(tui);
	tui->graph = cost_graph__new(slice, KEY_FUNCTION, &tui->error);
	tui->notes = slice__notes(slice);
	if (tui->graph)
		tui->symbol_notes = slice__symbol_notes(
			slice, (struct share_base){ tui__whole(tui) }, &tui->error);
	for (struct screen *screen = tui->screen; screen; screen = screen->below)
		screen->stale = true;
}

static bool move_cursor(struct screen *screen, int key)
{
	u32 page = tui__page_size(screen->tui);

	switch (key) {
	case PRESS_UP:
		screen->cursor -= !!screen->cursor;
		break;
	case PRESS_DOWN:
		screen->cursor++;
		break;
	case PRESS_PAGE_UP:
		screen->cursor -= MIN(screen->cursor, page);
		screen->top -= MIN(screen->top, page);
		break;
	case PRESS_PAGE_DOWN:
	case ' ':
		screen->cursor += page;
		screen->top += page;
		break;
	case PRESS_HOME:
		screen->cursor = 0;
		break;
	case PRESS_END:
		screen->cursor = screen->nr_lines;
		break;
	case PRESS_LEFT:
		screen->shift -= MIN(screen->shift, SCROLL_COLUMNS);
		break;
	case PRESS_RIGHT:
		screen->shift += SCROLL_COLUMNS;
		break;
	default:
		return false;
	}
	return true;
}

static void find_next(struct screen *screen)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (u32 step = 1; step <= screen->nr_lines; step++) {
		u32 index = (screen->cursor + step) % screen->nr_lines;

		screen->type->line(screen, index, g_string_truncate(text, 0));
		if (tui__matches(screen->tui, text->str)) {
			screen->cursor = index;
			return;
		}
	}
	g_string_assign(screen->tui->message, "Not found.");
}

static void choose_metric(struct tui *tui, u32 metric)
{
	if (tui->profile->metrics.nr == 1) {
		g_string_assign(tui->message, "This profile has one event.");
	} else if (metric < tui->profile->metrics.nr) {
		tui->metric = metric;
		tui__reload(tui);
	}
}

/* Undoes the narrowest zoom, and returns false if there is none. */
static bool zoom_out(struct tui *tui)
{
	if (tui->zoom.function != NO_ID)
		tui->zoom.function = NO_ID;
	else if (tui->zoom.dso != NO_ID)
		tui->zoom.dso = NO_ID;
	else if (tui->zoom.tid != CONTEXT_UNKNOWN)
		tui->zoom.tid = CONTEXT_UNKNOWN;
	else
		return false;
	tui__reload(tui);
	return true;
}

/* Zooms *@field to @id, or out again. */
static void toggle_zoom(struct tui *tui, u32 *field, u32 id)
{
	if (*field == NO_ID && id == NO_ID) {
		g_string_assign(tui->message, "There is nothing here to zoom to.");
		return;
	}
	*field = *field == NO_ID ? id : NO_ID;
	tui__reload(tui);
}

/* The notes hold percentages too. */
static void toggle_relative(struct tui *tui)
{
	tui->relative = !tui->relative;
	tui__reload(tui);
}

static u32 find_kernel(const struct profile *profile)
{
	u32 found = NO_ID;

	for (u32 id = 0; id < profile->dsos.nr; id++)
		if (profile->dsos.at[id].kernel &&
		    (found == NO_ID || g_str_has_prefix(profile->dsos.at[id].name, "[kernel")))
			found = id;
	return found;
}

static bool press_zoom_key(struct tui *tui, int key, u32 function)
{
	u32 dso = function == NO_ID ? NO_ID : tui->profile->functions.at[function].dso;

	if (key == 'd' || key == 'k') {
		toggle_zoom(tui, &tui->zoom.dso, key == 'd' ? dso : find_kernel(tui->profile));
	} else if (key == 'f') {
		toggle_zoom(tui, &tui->zoom.function, function);
	} else if (key == 't' && tui->zoom.tid == CONTEXT_UNKNOWN) {
		tui__show_threads(tui);
	} else if (key == 't') {
		tui->zoom.tid = CONTEXT_UNKNOWN;
		tui__reload(tui);
	} else {
		return false;
	}
	return true;
}

static bool press_view_key(struct tui *tui, int key, u32 function)
{
	u32 nr_metrics = tui->profile->metrics.nr;

	if (key == PRESS_TAB || key == PRESS_BACK_TAB)
		choose_metric(tui,
			      (tui->metric + (key == PRESS_TAB ? 1 : nr_metrics - 1)) % nr_metrics);
	else if (key >= '0' && key <= '9')
		choose_metric(tui, key - '0');
	else if (key == 'F')
		toggle_relative(tui);
	else if (key == 'v')
		tui->absolute = !tui->absolute;
	else if (key == 'T' || key == 'B')
		tui__show_tree(tui, key == 'B');
	else if (key == 'a' && function != NO_ID)
		tui__show_annotation(tui, function);
	else if (key == 'c' && function != NO_ID)
		tui__show_calls(tui, function);
	else if ((key == 'm' || key == PRESS_ENTER) && function != NO_ID)
		tui__show_actions(tui, function);
	else
		return false;
	return true;
}

static bool press_general_key(struct tui *tui, int key)
{
	if (key == 'q' || (key == PRESS_ESCAPE && tui->screen->below))
		tui__pop(tui);
	else if (key == PRESS_ESCAPE && !zoom_out(tui))
		g_string_assign(tui->message, "Press q to quit.");
	else if (key == 'h' || key == '?' || key == PRESS_HELP)
		tui__show_help(tui);
	else if (key == 'i')
		tui__show_information(tui);
	else if (key == 'n' || (key == '/' && tui__prompt(tui, "Find: ", tui->search)))
		find_next(tui->screen);
	else
		return key == PRESS_ESCAPE || key == '/' || key == PRESS_NOTHING;
	return true;
}

void tui__press(struct tui *tui, int key)
{
	struct screen *screen = tui->screen;
	const struct screen_type *type = screen->type;
	u32 function = type->function && screen->nr_lines ? type->function(screen) : NO_ID;

	if ((type->key && type->key(screen, key)) || move_cursor(screen, key) ||
	    press_general_key(tui, key) || tui__press_live_key(tui, key))
		return;
	/*
	 * A screen without functions is a menu, and the view must not change while a menu is open.
	 */
	if (!type->function ||
	    !(press_zoom_key(tui, key, function) || press_view_key(tui, key, function)))
		g_string_assign(tui->message, "That key does nothing here. Press ? for help.");
}

static void interact(struct tui *tui)
{
	while (tui->screen && !tui->error) {
		struct screen *screen = tui->screen;
		int key;

		if (screen->stale && !screen->type->load(screen, &tui->error))
			return;
		screen->stale = screen->is_carried = false;
		tui__draw(tui);
		key = tui__key(tui, false);
		if (key == PRESS_HANG_UP)
			return;
		if (key == PRESS_NONE_YET)
			continue;
		g_string_truncate(tui->message, 0);
		tui__press(tui, key);
	}
}

static void start(struct tui *tui)
{
	tui->filter = filter__new(tui->profile, &tui->read.selection, &tui->error);
	if (tui->filter)
		tui__reload(tui);
	if (!tui->error)
		tui->terminal = terminal__new(&tui->error);
	if (tui->terminal)
		tui__show_functions(tui);
	if (tui->options->live)
		g_string_assign(
			tui->message,
			"? help  p freeze  z decay  P save  + open  c calls  a annotate  q quit");
}

static void release(struct tui *tui)
{
	g_clear_pointer(&tui->terminal, terminal__free);
	while (tui->screen)
		tui__pop(tui);
	g_clear_pointer(&tui->annotator, annotator__free);
	g_clear_pointer(&tui->filter, filter__free);
	forget_costs(tui);
	g_string_free(tui->message, TRUE);
	g_string_free(tui->search, TRUE);
	diag__free(tui->read.diag);
}

bool tui__run(struct profile *profile, const struct tui_options *options, GError **err)
{
	struct tui tui = {
		.profile = profile,
		.options = options,
		.read = *options->read,
		.annotate = { &tui.read, options->prefix_maps },
		.metric = options->metric,
		.zoom = NO_ZOOM,
		.search = g_string_new(NULL),
		.message = g_string_new(NULL),
	};

	tui.read.diag = diag__new(false);
	start(&tui);
	interact(&tui);
	release(&tui);
	if (tui.error)
		g_propagate_error(err, tui.error);
	return !tui.error;
}

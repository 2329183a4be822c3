// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the screens up with a running target, and handles the keys that only that has. */
#include "util/base/text.h"
#include "util/profile/copy.h"
#include "util/ui/tui/screen.h"

u32 tui__carry_function(struct tui *tui, const struct profile *old, u32 function)
{
	if (function == NO_ID)
		return NO_ID;
	return profile__copy_function(
		tui->profile, old, function,
		profile__add_dso(tui->profile, &old->dsos.at[old->functions.at[function].dso]));
}

static void refresh(struct tui *tui)
{
	const struct tui_live *live = tui->options->live;
	const struct profile *old = tui->profile;
	struct profile *new;

	g_clear_pointer(&tui->annotator, annotator__free);
	new = live->take(live->context, &tui->error);
	if (!new)
		return;
	tui->profile = new;
	tui->zoom.function = tui__carry_function(tui, old, tui->zoom.function);
	if (tui->zoom.dso != NO_ID)
		tui->zoom.dso = profile__add_dso(new, &old->dsos.at[tui->zoom.dso]);
	for (struct screen *screen = tui->screen; screen; screen = screen->below) {
		screen->type->carry(screen, old);
		screen->is_carried = true;
	}
	g_clear_pointer(&tui->filter, filter__free);
	tui->filter = filter__new(new, &tui->read.selection, &tui->error);
	if (tui->filter)
		tui__reload(tui);
}

/* A menu acts on what was shown when it opened. */
static bool may_refresh(const struct tui *tui)
{
	for (const struct screen *screen = tui->screen; screen; screen = screen->below)
		if (!screen->type->carry)
			return false;
	return !tui->is_frozen;
}

int tui__key(struct tui *tui, bool in_prompt)
{
	const struct tui_live *live = tui->options->live;
	int key;

	if (!live)
		return terminal__key(tui->terminal, true);
	while ((key = terminal__key(tui->terminal, false)) == PRESS_NONE_YET) {
		enum live_state state = live->follow(live->context, &tui->error);

		if (state == LIVE_OVER)
			return PRESS_HANG_UP;
		if (state == LIVE_NEWS && !in_prompt && may_refresh(tui)) {
			refresh(tui);
			return PRESS_NONE_YET;
		}
	}
	return key;
}

/* Returns a profile of the current metric within the zoom. */
static struct profile *shown_profile(struct tui *tui, GError **err)
{
	AUTO(slice) *slice = tui__slice(tui, &tui->zoom, 0, err);
	AUTO(profile) *shown = profile__new();
	AUTO(profile_copy) *copy = slice && shown ? profile_copy__new(shown, tui->profile) : NULL;

	if (slice && !copy)
		fail_memory(err);
	if (!copy)
		return NULL;
	vec__for_each(row, &slice->rows)
		profile_copy__add_cost(copy, tui->metric, (struct row){ row->stack, row->context },
				       row->cost);
	return profile__check(shown, err) ? g_steal_pointer(&shown) : NULL;
}

static void save(struct tui *tui)
{
	const struct tui_live *live = tui->options->live;
	g_autoptr(GString) path = g_string_new(NULL);
	AUTO(profile) *shown = NULL;
	g_autoptr(GError) err = NULL;

	if (!tui__prompt(tui, "Save as (.txt, .html, .folded, .callgrind; Enter for text): ", path))
		return;
	shown = shown_profile(tui, &err);
	if (shown && live->save(live->context, shown, path, &err))
		text__append_printable(g_string_assign(tui->message, "Saved "), path->str);
	else
		text__append_printable(g_string_assign(tui->message, "Not saved: "), err->message);
}

bool tui__press_live_key(struct tui *tui, int key)
{
	const struct tui_live *live = tui->options->live;

	if (live && key == 'p')
		tui->is_frozen = !tui->is_frozen;
	else if (live && key == 'z')
		g_string_assign(tui->message, live->change_decay(live->context));
	else if (live && key == 'P')
		save(tui);
	else
		return false;
	return true;
}

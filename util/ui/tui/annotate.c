// SPDX-License-Identifier: GPL-2.0-only
/* Shows a function's cost by source line or by instruction, below the annotation's notes. */
#include "util/base/text.h"
#include "util/ui/tui/screen.h"

struct annotation_screen {
	struct screen screen;
	u32 function;
	struct annotation *annotation;
	/* These are the annotation's lines or its instructions. */
	const annotation_rows *rows;
	/* These are the lines that have a cost, the costliest first. */
	id_list hottest;
	u32 rank;
};

/* Returns NULL for a line that is a note. */
static const struct annotation_row *row_at(const struct annotation_screen *listing, u32 index)
{
	u32 nr_notes = listing->annotation->notes.nr;

	return index < nr_notes ? NULL : &listing->rows->at[index - nr_notes];
}

static int compare_costs(const void *left, const void *right, void *listing)
{
	u32 first = *(const u32 *)left, second = *(const u32 *)right;
	const struct annotation_row *a = row_at(listing, first), *b = row_at(listing, second);

	return COMPARE(b->inclusive, a->inclusive) ?:
		       COMPARE(b->self, a->self)   ?:
						     COMPARE(first, second);
}

static void go_to_rank(struct annotation_screen *listing, u32 rank)
{
	if (!listing->hottest.nr)
		return;
	listing->rank = rank % listing->hottest.nr;
	listing->screen.cursor = listing->hottest.at[listing->rank];
}

static bool show_rows(struct annotation_screen *listing, const annotation_rows *rows, GError **err)
{
	u32 nr_notes = listing->annotation->notes.nr;

	listing->rows = rows;
	listing->screen.nr_lines = nr_notes + rows->nr;
	listing->screen.cursor = listing->screen.top = listing->hottest.nr = 0;
	for (u32 i = 0; i < rows->nr; i++)
		if (rows->at[i].inclusive && !vec__push(&listing->hottest, nr_notes + i))
			return fail_memory(err);
	vec__sort(&listing->hottest, compare_costs, listing);
	go_to_rank(listing, 0);
	return true;
}

static bool show_rows_in_place(struct annotation_screen *listing, bool of_source, GError **err)
{
	const struct annotation *annotation = listing->annotation;
	u32 cursor = listing->screen.cursor, top = listing->screen.top;
	bool shown = show_rows(listing,
			       of_source && annotation->lines.nr ? &annotation->lines :
								   &annotation->instructions,
			       err);

	listing->screen.cursor = cursor;
	listing->screen.top = top;
	return shown;
}

static bool load_listing(struct screen *screen, GError **err)
{
	struct annotation_screen *listing = (struct annotation_screen *)screen;
	struct tui *tui = screen->tui;
	bool was_source = listing->annotation && listing->rows == &listing->annotation->lines;
	struct annotation *annotation;

	if (!tui->annotator)
		tui->annotator = annotator__new(tui->profile, &tui->annotate);
	g_clear_pointer(&listing->annotation, annotation__free);
	annotation = annotator__annotate(tui->annotator, listing->function, tui->metric, err);
	if (!annotation)
		return false;
	listing->annotation = annotation;
	if (screen->is_carried && screen->nr_lines)
		return show_rows_in_place(listing, was_source, err);
	/*
	 * The first note is also shown as a message, because the cursor may start far below the
	 * notes.
	 */
	if (annotation->notes.nr)
		g_string_assign(tui->message, annotation->notes.at[0]);
	return show_rows(listing,
			 annotation->lines.nr ? &annotation->lines : &annotation->instructions,
			 err);
}

static void listing_heading(struct screen *screen, GString *out)
{
	const struct tui *tui = screen->tui;

	tui__append_heading(tui, out, "Children", "Self");
	g_string_append_c(out, ' ');
	function__append_name(out, tui->profile, ((struct annotation_screen *)screen)->function);
	if (tui->zoom.tid != CONTEXT_UNKNOWN || tui->zoom.function != NO_ID)
		g_string_append(out, ", whatever the zoom");
}

static void append_text(GString *out, const struct annotation_row *row)
{
	if (row->kind == ANNOTATION_SOURCE)
		g_string_append_printf(out, "%6u  ", row->line);
	else if (row->kind == ANNOTATION_INSTRUCTION)
		g_string_append_printf(out, "%10" PRIx64 ":  ", row->address);
	g_string_append(out, row->kind == ANNOTATION_GAP ? "   ..." : row->text);
}

static enum style listing_line(struct screen *screen, u32 index, GString *out)
{
	const struct annotation_screen *listing = (struct annotation_screen *)screen;
	const struct annotation *annotation = listing->annotation;
	const struct annotation_row *row = row_at(listing, index);

	if (!row) {
		g_string_append(out, annotation->notes.at[index]);
		return STYLE_WARNING;
	}
	if (row->inclusive) {
		tui__append_cost(screen->tui, out, row->inclusive, annotation->inclusive);
		tui__append_cost(screen->tui, out, row->self, annotation->inclusive);
	} else {
		tui__append_heading(screen->tui, out, "", "");
	}
	append_text(out, row);
	if (row->kind == ANNOTATION_FILE ||
	    (row->kind == ANNOTATION_SOURCE && listing->rows == &annotation->instructions))
		return STYLE_FAINT;
	return style_of_percent(percent_of(row->inclusive, annotation->inclusive));
}

static u32 listing_function(struct screen *screen)
{
	return ((struct annotation_screen *)screen)->function;
}

static void follow(struct annotation_screen *listing)
{
	const struct annotation_row *row = row_at(listing, listing->screen.cursor);

	if (row && row->jump_row != NO_ID)
		listing->screen.cursor = listing->annotation->notes.nr + row->jump_row;
	else if (row && row->callee != NO_ID)
		tui__show_annotation(listing->screen.tui, row->callee);
	else
		g_string_assign(listing->screen.tui->message, "No jump or sampled call is here.");
}

static void switch_rows(struct annotation_screen *listing)
{
	const struct annotation *annotation = listing->annotation;
	bool to_source = listing->rows != &annotation->lines;
	const annotation_rows *other = to_source ? &annotation->lines : &annotation->instructions;
	struct tui *tui = listing->screen.tui;

	if (other->nr)
		show_rows(listing, other, &tui->error);
	else
		g_string_printf(tui->message, "No %s known.",
				to_source ? "lines are" : "instructions are");
}

static bool listing_key(struct screen *screen, int key)
{
	struct annotation_screen *listing = (struct annotation_screen *)screen;

	if (key == 's')
		switch_rows(listing);
	else if (key == 'H')
		go_to_rank(listing, 0);
	else if (key == PRESS_TAB)
		go_to_rank(listing, listing->rank + 1);
	else if (key == PRESS_BACK_TAB)
		go_to_rank(listing, listing->rank + listing->hottest.nr - 1);
	else if (key == PRESS_ENTER && screen->nr_lines)
		follow(listing);
	else
		return false;
	return true;
}

static void release_listing(struct screen *screen)
{
	struct annotation_screen *listing = (struct annotation_screen *)screen;

	g_clear_pointer(&listing->annotation, annotation__free);
	vec__release(&listing->hottest);
}

static void carry_listing(struct screen *screen, const struct profile *old)
{
	struct annotation_screen *listing = (struct annotation_screen *)screen;

	listing->function = tui__carry_function(screen->tui, old, listing->function);
}

static const struct screen_type listing_screen = {
	.hints = "? help  s source/instructions  H hottest  Tab next hottest  Enter follow  q back",
	.load = load_listing,
	.heading = listing_heading,
	.line = listing_line,
	.function = listing_function,
	.key = listing_key,
	.release = release_listing,
	.carry = carry_listing,
};

void tui__show_annotation(struct tui *tui, u32 function)
{
	struct annotation_screen *listing = tui__push(tui, &listing_screen, sizeof(*listing));

	listing->function = function;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Lists each source line that has a cost, with the lines around it. */
#include "util/analyze/annotate/annotate-internal.h"

#include "util/runtime/advice.h"

#define CONTEXT_LINES 2
/* In the function's own file, up to this many lines without a cost are shown in a row. */
#define LONGEST_STRETCH_SHOWN 24

typedef VEC(struct position_cost) position_list;

struct line_listing {
	struct annotating *work;
	const char *own_file;
	const char *current_file;
	/* This is the last line of the current file that has been listed. */
	u64 last;
};

static int compare_lines(const void *left, const void *right, void *own_file)
{
	const struct position_cost *a = left, *b = right;

	return COMPARE(b->file == own_file, a->file == own_file) ?:
		       strcmp(a->file, b->file)			 ?:
								   COMPARE(a->number, b->number);
}

/* Adds the function's first line, which is shown even if it has no cost, and returns its file. */
static const char *add_heading(struct annotating *work)
{
	const struct function *function = work->function;
	struct position_cost heading = { annotating__path(work, function->file), function->line,
					 .callee = NO_ID };
	struct source_frames entry = {};

	if (!*heading.file && function->start)
		entry = annotating__source_at(work, function->start);
	if (entry.nr) {
		heading.file = annotating__path(work, entry.at[entry.nr - 1].decl_file);
		heading.number = entry.at[entry.nr - 1].decl_line;
	}
	if (*heading.file && heading.number)
		work->out_of_memory |= intern_by(&work->positions, self, &heading) == NO_ID;
	return heading.file;
}

static void add_context(struct line_listing *listing, const char *file, u64 first, u64 last)
{
	struct annotating *work = listing->work;
	const struct source_text *text = source_files__get(work->annotator->files, file)->text;

	last = MIN(last, text ? text->lines.nr : 0);
	for (; first <= last; first++) {
		annotating__add_line(work, &work->result->lines, &listing->current_file,
				     &(struct position_cost){ file, first });
		listing->last = first;
	}
}

static void lead_up_to(struct line_listing *listing, const struct position_cost *line)
{
	struct annotating *work = listing->work;
	u64 longest =
		line->file == listing->own_file ? LONGEST_STRETCH_SHOWN : 2 * CONTEXT_LINES + 1;
	u64 first = MAX(line->number, CONTEXT_LINES + 1) - CONTEXT_LINES;

	if (!line->number)
		return;
	if (line->file != listing->current_file) {
		if (listing->current_file)
			add_context(listing, listing->current_file, listing->last + 1,
				    listing->last + CONTEXT_LINES);
	} else if (line->number - listing->last > longest + 1) {
		add_context(listing, line->file, listing->last + 1, listing->last + CONTEXT_LINES);
		annotating__add_row(work, &work->result->lines,
				    (struct annotation_row){ ANNOTATION_GAP });
	} else {
		first = listing->last + 1;
	}
	add_context(listing, line->file, first, line->number - 1);
}

static void note_missing_lines(struct annotating *work)
{
	const struct dso *dso = &work->annotator->profile->dsos.at[work->function->dso];
	g_autofree char *remedy = NULL;

	if (!work->object || !object__image(work->object)) {
		annotating__note(work, "no source lines are known");
	} else if (dso->lacks_symbols && !dso->is_generated) {
		remedy = advice__for_names(dso->path, (struct code_origin){});
		annotating__note(work, "no source lines: %s is stripped%s%s", dso->name,
				 remedy ? "; " : "", remedy ?: "");
	} else {
		annotating__note(work, "no source lines: the program was built without -g");
	}
}

void annotating__list_lines(struct annotating *work)
{
	struct line_listing listing = { work, add_heading(work) };
	position_list lines = {};
	bool any_known = false;

	vec__for_each(position, &work->positions) {
		any_known |= position->file && position->number;
		if (position->file)
			work->out_of_memory |= !vec__push(&lines, *position);
	}
	vec__sort(&lines, compare_lines, (void *)listing.own_file);
	if (!any_known)
		note_missing_lines(work);
	for (u32 i = 0; any_known && i < lines.nr; i++) {
		lead_up_to(&listing, &lines.at[i]);
		annotating__add_line(work, &work->result->lines, &listing.current_file,
				     &lines.at[i]);
		listing.last = lines.at[i].number;
	}
	if (listing.last)
		add_context(&listing, listing.current_file, listing.last + 1,
			    listing.last + CONTEXT_LINES);
	vec__release(&lines);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/tui/outline.h"

#define INDENT 2

static bool passes(const struct outline *outline, u32 function)
{
	const struct tui *tui = outline->screen.tui;
	const struct function *about = &tui->profile->functions.at[function];
	const struct graph_node *node = &tui->graph->nodes[function];
	u64 cost = outline->by_self ? node->self.value : node->inclusive.value;

	return filter__has_function(tui->filter, function) &&
	       (tui->zoom.dso == NO_ID || about->dso == tui->zoom.dso) &&
	       tui__percent(tui, cost) >= outline->least_percent &&
	       (!outline->name_filter || strcasestr(about->name, outline->name_filter));
}

static int compare_self(const void *left, const void *right, void *context)
{
	const struct cost_graph *graph = context;
	const struct outline_line *a = left, *b = right;

	return cost__compare(graph->nodes[a->function].self, graph->nodes[b->function].self) ?:
		       cost_graph__compare(graph, a->function, b->function);
}

static bool list_functions(struct outline *outline, GError **err)
{
	const struct cost_graph *graph = outline->screen.tui->graph;

	vec__for_each(function, &graph->order)
		if (passes(outline, *function) &&
		    !vec__push(&outline->lines, (struct outline_line){ *function }))
			return fail_memory(err);
	if (outline->by_self)
		vec__sort(&outline->lines, compare_self, (void *)graph);
	return true;
}

static void forget(struct outline *outline)
{
	vec__for_each(tree, &outline->trees)
		call_tree__free(*tree);
	vec__release(&outline->trees);
	g_clear_pointer(&outline->forest, forest__free);
	g_clear_pointer(&outline->keys, keys__free);
	vec__release(&outline->lines);
	outline->estimated = false;
}

static u32 outline_function(struct screen *screen)
{
	return ((struct outline *)screen)->lines.at[screen->cursor].function;
}

static bool list_lines(struct outline *outline, GError **err)
{
	bool listed;

	forget(outline);
	listed = (outline->whole ? outline__list_roots : list_functions)(outline, err);
	outline->screen.nr_lines = outline->lines.nr;
	return listed;
}

/* A cursor on the first line stays there, so that a live view shows the costliest functions. */
static bool list_lines_in_place(struct outline *outline, GError **err)
{
	outline_lines old = outline->lines;

	outline->lines = (outline_lines){};
	if (list_lines(outline, err))
		outline__restore(outline, &old, outline->screen.cursor ?: NO_ID);
	vec__release(&old);
	return !outline->screen.tui->error;
}

/* The cursor stays on its function, if that is still there. */
static bool load_outline(struct screen *screen, GError **err)
{
	struct outline *outline = (struct outline *)screen;
	u32 function = screen->nr_lines ? outline_function(screen) : NO_ID;

	if (screen->is_carried)
		return list_lines_in_place(outline, err);
	if (!list_lines(outline, err))
		return false;
	screen->cursor = 0;
	for (u32 i = 0; i < outline->lines.nr; i++)
		if (outline->lines.at[i].function == function)
			screen->cursor = i;
	return true;
}

static void carry_outline(struct screen *screen, const struct profile *old)
{
	outline_lines *lines = &((struct outline *)screen)->lines;

	for (u32 i = 0; i < lines->nr; i++)
		if (lines->at[i].open || i == screen->cursor)
			lines->at[i].function =
				tui__carry_function(screen->tui, old, lines->at[i].function);
}

static void outline_heading(struct screen *screen, GString *out)
{
	const struct outline *outline = (struct outline *)screen;

	tui__append_heading(screen->tui, out, "Children", "Self");
	tui__append_object(screen->tui, out, NO_ID);
	g_string_append_printf(out, "  %s, %s%s", outline->whole ? "Tree" : "Function",
			       outline->bottom_up ? "bottom-up" : "top-down",
			       outline->estimated ? " (estimated stacks)" : "");
	if (outline->name_filter)
		g_string_append_printf(out, ", with '%s'", outline->name_filter);
}

/* Deep in a tree, the indentation of the levels far above the cursor is left out. */
static void append_indent(const struct outline *outline, GString *out, u32 depth)
{
	u32 room = terminal__columns(outline->screen.tui->terminal) / (4 * INDENT);
	u32 at_cursor = outline->lines.at[outline->screen.cursor].depth;
	u32 hidden = at_cursor - MIN(at_cursor, room);

	g_string_append_printf(out, "%*s", (int)(depth - MIN(depth, hidden)) * INDENT, "");
}

static bool can_open(const struct outline_line *line)
{
	return !line->tree || cost__compare(node_of(line)->total, node_of(line)->ending);
}

static enum style outline_line(struct screen *screen, u32 index, GString *out)
{
	const struct outline *outline = (struct outline *)screen;
	const struct outline_line *line = &outline->lines.at[index];
	const struct tui *tui = screen->tui;
	u64 total = total_of(outline, line), self = 0;

	tui__append_cost(tui, out, total, tui__whole(tui));
	if (is_listed(outline, line))
		self = tui->graph->nodes[line->function].self.value;
	else
		self = outline->bottom_up ? total : call_tree__self(line->tree, line->node).value;
	/*
	 * In a bottom-up tree, only the first level has self cost. The deeper lines are its
	 * callers.
	 */
	if (outline->bottom_up && line->depth)
		g_string_append_printf(out, "%*s", (int)out->len, "");
	else
		tui__append_cost(tui, out, self, tui__whole(tui));
	tui__append_object(tui, out, line->function);
	append_indent(outline, out, line->depth);
	g_string_append(out, line->open ? "- " : can_open(line) ? "+ " : "  ");
	function__append_name(out, tui->profile, line->function);
	return style_of_percent(tui__percent(tui, outline->by_self && !line->depth ? self : total));
}

static void set_name_filter(struct outline *outline, const char *text)
{
	g_free(outline->name_filter);
	outline->name_filter = *text ? g_strdup(text) : NULL;
}

/* Handles the keys that change the list, and returns false for any other. */
static bool press_list_key(struct outline *outline, int key)
{
	struct tui *tui = outline->screen.tui;
	g_autoptr(GString) answer = g_string_new(NULL);

	if (key == 'o') {
		outline->by_self = !outline->by_self;
		outline->screen.nr_lines = 0;
	} else if (key == 'L') {
		if (tui__prompt(tui, "Hide functions under this percentage: ", answer))
			outline->least_percent = g_ascii_strtod(answer->str, NULL);
	} else if (key == '/') {
		if (tui__prompt(tui, "Show only names with: ", answer))
			set_name_filter(outline, answer->str);
	} else if (key == PRESS_ESCAPE && outline->name_filter) {
		set_name_filter(outline, "");
	} else {
		return false;
	}
	return true;
}

static bool outline_key(struct screen *screen, int key)
{
	struct outline *outline = (struct outline *)screen;

	if (screen->nr_lines && outline__press_tree_key(outline, key))
		return true;
	if (key == 'b')
		outline->bottom_up = !outline->bottom_up;
	else if (outline->whole || !press_list_key(outline, key))
		return false;
	screen->stale = true;
	return true;
}

static void release_outline(struct screen *screen)
{
	struct outline *outline = (struct outline *)screen;

	forget(outline);
	g_free(outline->name_filter);
}

static const struct screen_type outline_screen = {
	.hints = "? help  + open  b flip  c calls  a annotate  / search  Enter menu  q quit",
	.load = load_outline,
	.heading = outline_heading,
	.line = outline_line,
	.function = outline_function,
	.key = outline_key,
	.release = release_outline,
	.carry = carry_outline,
};

static struct outline *push_outline(struct tui *tui, bool bottom_up)
{
	struct outline *outline = tui__push(tui, &outline_screen, sizeof(*outline));

	outline->bottom_up = bottom_up;
	return outline;
}

void tui__show_functions(struct tui *tui)
{
	push_outline(tui, tui->options->bottom_up)->by_self = tui->options->by_self;
}

void tui__show_tree(struct tui *tui, bool bottom_up)
{
	push_outline(tui, bottom_up)->whole = true;
}

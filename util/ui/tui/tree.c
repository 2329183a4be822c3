// SPDX-License-Identifier: GPL-2.0-only
/* Opens, closes and searches the trees of an outline. */
#include "util/ui/tui/outline.h"

/* Opening everything stops at branches below this percentage, as a report's trees do. */
#define LEAST_PERCENT_OPENED 0.5

static bool make_forest(struct outline *outline, GError **err)
{
	struct tui *tui = outline->screen.tui;
	struct zoom zoom = { tui->zoom.tid, outline->whole ? tui->zoom.dso : NO_ID,
			     tui->zoom.function };
	AUTO(slice) *slice =
		tui__slice(tui, &zoom, SLICE_STACKS | (outline->whole ? 0 : SLICE_ANY_LEAF), err);

	if (!slice)
		return false;
	/* The first level of the whole bottom-up tree is then the list of self costs. */
	if (outline->whole && outline->bottom_up)
		slice__end_at_hosts(slice);
	outline->estimated = slice->estimated;
	outline->keys = keys__new(tui->profile, KEY_FUNCTION, err);
	outline->forest = outline->keys ? forest__new(slice, err) : NULL;
	return outline->forest;
}

/* Gives @line the tree of its function, or of everything for NO_ID. */
static bool make_tree(struct outline *outline, struct outline_line *line, GError **err)
{
	const struct tree_options options = { outline->bottom_up, line->function };

	if (!outline->forest && !make_forest(outline, err))
		return false;
	line->tree = call_tree__new(outline->forest, outline->keys, &options, err);
	if (!line->tree)
		return false;
	if (!vec__push(&outline->trees, line->tree)) {
		g_clear_pointer(&line->tree, call_tree__free);
		return fail_memory(err);
	}
	if (!call_tree__expand(line->tree, TREE_ROOT, err))
		return false;
	if (line->function != NO_ID && node_of(line)->nr_children)
		line->node = node_of(line)->first_child;
	return true;
}

/* Pushes the children of @line on @pending, the last first. */
static bool push_children(struct outline *outline, struct outline_line *line,
			  outline_lines *pending, GError **err)
{
	if ((!line->tree && !make_tree(outline, line, err)) ||
	    !call_tree__expand(line->tree, line->node, err))
		return false;
	line->open = node_of(line)->nr_children;
	for (u32 i = node_of(line)->nr_children; i--;) {
		u32 child = node_of(line)->first_child + i;

		if (!vec__push(pending,
			       (struct outline_line){ line->tree->nodes.at[child].key,
						      line->depth + 1, line->tree, child }))
			return fail_memory(err);
	}
	return true;
}

enum reach {
	/* Show only the children. */
	REACH_CHILDREN,
	/* Follow a chain of calls to where it first branches. */
	REACH_BRANCH,
	REACH_ALL,
};

/* Appends @first, opened, and the lines that then come under it. */
static bool unfold(struct outline *outline, struct outline_line first, enum reach reach,
		   outline_lines *out, GError **err)
{
	outline_lines pending = {};
	bool done = vec__push(&pending, first) || fail_memory(err);

	while (done && pending.nr) {
		struct outline_line line = pending.at[--pending.nr];
		double percent = tui__percent(outline->screen.tui, total_of(outline, &line));

		if (line.depth == first.depth ||
		    (reach == REACH_ALL && percent >= LEAST_PERCENT_OPENED) ||
		    (reach == REACH_BRANCH && !pending.nr && out->at[out->nr - 1].open))
			done = push_children(outline, &line, &pending, err);
		done = done && (vec__push(out, line) || fail_memory(err));
	}
	vec__release(&pending);
	return done;
}

/* Returns the index just past the lines under line @index. */
static u32 end_of(const struct outline *outline, u32 index)
{
	u32 end = index + 1;

	while (end < outline->lines.nr &&
	       outline->lines.at[end].depth > outline->lines.at[index].depth)
		end++;
	return end;
}

/* Puts @new in the place of line @index and all that is under it. */
static bool replace(struct outline *outline, u32 index, const struct outline_line *new, u32 nr)
{
	outline_lines *lines = &outline->lines;
	u32 end = end_of(outline, index), after = lines->nr - end;

	if (!vec__reserve(lines, (u64)index + nr + after))
		return fail_memory(&outline->screen.tui->error);
	memmove(&lines->at[index + nr], &lines->at[end], after * sizeof(*new));
	for (u32 i = 0; i < nr; i++)
		lines->at[index + i] = new[i];
	outline->screen.nr_lines = lines->nr = index + nr + after;
	return true;
}

static bool open_line(struct outline *outline, u32 index, enum reach reach)
{
	outline_lines new = {};
	bool done = unfold(outline, outline->lines.at[index], reach, &new,
			   &outline->screen.tui->error) &&
		    replace(outline, index, new.at, new.nr);

	vec__release(&new);
	return done;
}

static void close_line(struct outline *outline, u32 index)
{
	struct outline_line closed = outline->lines.at[index];

	closed.open = false;
	replace(outline, index, &closed, 1);
}

static void toggle_line(struct outline *outline, enum reach reach)
{
	u32 index = outline->screen.cursor;

	if (outline->lines.at[index].open)
		close_line(outline, index);
	else
		open_line(outline, index, reach);
}

/* Closes the line at the cursor, or else the one that it is under. */
static void close_nearest(struct outline *outline)
{
	const struct outline_line *lines = outline->lines.at;
	u32 *cursor = &outline->screen.cursor;
	u32 depth = lines[*cursor].depth + lines[*cursor].open;

	while (depth && lines[*cursor].depth >= depth)
		(*cursor)--;
	close_line(outline, *cursor);
}

static void close_all(struct outline *outline)
{
	u32 kept = 0, cursor = 0;

	for (u32 i = 0; i < outline->lines.nr; i++) {
		if (outline->lines.at[i].depth)
			continue;
		if (i <= outline->screen.cursor)
			cursor = kept;
		outline->lines.at[kept] = outline->lines.at[i];
		outline->lines.at[kept++].open = false;
	}
	outline->screen.nr_lines = outline->lines.nr = kept;
	outline->screen.cursor = cursor;
}

static void open_all(struct outline *outline)
{
	struct screen *screen = &outline->screen;
	GError **err = &screen->tui->error;
	outline_lines all = {};
	u32 cursor = 0;

	close_all(outline);
	for (u32 i = 0; i < outline->lines.nr && !*err; i++) {
		const struct outline_line *line = &outline->lines.at[i];

		if (i == screen->cursor)
			cursor = all.nr;
		if (tui__percent(screen->tui, total_of(outline, line)) >= LEAST_PERCENT_OPENED)
			unfold(outline, *line, REACH_ALL, &all, err);
		else if (!vec__push(&all, *line))
			fail_memory(err);
	}
	vec__release(&outline->lines);
	outline->lines = all;
	screen->nr_lines = all.nr;
	screen->cursor = cursor;
}

/* Returns the node after @node in preorder, the root after the last, or NO_ID on failure. */
static u32 next_node(struct call_tree *tree, u32 node, GError **err)
{
	return call_tree__expand(tree, node, err) ? call_tree__next(tree, node) : NO_ID;
}

/* Opens the whole tree as far as @node, and puts the cursor there. */
static void reveal(struct outline *outline, const struct call_tree *tree, u32 node)
{
	id_list path = {};
	bool ok = true;

	for (; ok && node != TREE_ROOT; node = tree->nodes.at[node].parent)
		ok = vec__push(&path, node) || fail_memory(&outline->screen.tui->error);
	for (u32 index = 0; ok && path.nr--;) {
		while (outline->lines.at[index].node != path.at[path.nr])
			index++;
		outline->screen.cursor = index;
		ok = !path.nr || outline->lines.at[index].open ||
		     open_line(outline, index, REACH_CHILDREN);
	}
	vec__release(&path);
}

static bool function_matches(const struct tui *tui, u32 function)
{
	return tui__matches(tui, tui->profile->functions.at[function].name);
}

/*
 * Tells whether any function matches. Searching a whole bottom-up tree for nothing would take too
 * long.
 */
static bool forest_matches(const struct outline *outline)
{
	vec__for_each(node, &outline->forest->nodes)
		if (node->parent != NO_ID &&
		    function_matches(outline->screen.tui, outline->keys->of_frame[node->frame]))
			return true;
	return false;
}

static void find_in_tree(struct outline *outline)
{
	struct tui *tui = outline->screen.tui;
	struct outline_line from = outline->lines.at[outline->screen.cursor];
	u32 node = from.node;

	if (!forest_matches(outline)) {
		g_string_assign(tui->message, "Not found.");
		return;
	}
	do
		node = next_node(from.tree, node, &tui->error);
	while (node != NO_ID && node != from.node &&
	       (node == TREE_ROOT || !function_matches(tui, from.tree->nodes.at[node].key)));
	if (node != NO_ID)
		reveal(outline, from.tree, node);
}

bool outline__list_roots(struct outline *outline, GError **err)
{
	struct outline_line root = { NO_ID };

	if (!make_tree(outline, &root, err))
		return false;
	for (u32 i = 0; i < node_of(&root)->nr_children; i++) {
		u32 node = node_of(&root)->first_child + i;

		if (!vec__push(&outline->lines,
			       (struct outline_line){ root.tree->nodes.at[node].key, 0, root.tree,
						      node }))
			return fail_memory(err);
	}
	return true;
}

/* Returns the line of @function that is just under the line @parent, or at the top for NO_ID. */
static u32 find_child(const struct outline *outline, u32 parent, u32 function)
{
	const outline_lines *lines = &outline->lines;
	u32 depth = parent == NO_ID ? 0 : lines->at[parent].depth + 1;

	for (u32 i = parent + 1; i < lines->nr && lines->at[i].depth >= depth; i++)
		if (lines->at[i].depth == depth && lines->at[i].function == function)
			return i;
	return NO_ID;
}

/* A line that is opened may lie above those found before, but never above its own ancestors. */
void outline__restore(struct outline *outline, const outline_lines *old, u32 cursor)
{
	id_list path = {};

	for (u32 i = 0; i < old->nr && !outline->screen.tui->error; i++) {
		const struct outline_line *line = &old->at[i];
		u32 index, before = outline->lines.nr;

		if ((!line->open && i != cursor) || line->depth > path.nr)
			continue;
		path.nr = line->depth;
		index = find_child(outline, path.nr ? path.at[path.nr - 1] : NO_ID, line->function);
		if (index == NO_ID)
			continue;
		if (i == cursor)
			outline->screen.cursor = index;
		if (line->open && open_line(outline, index, REACH_CHILDREN) &&
		    !vec__push(&path, index))
			fail_memory(&outline->screen.tui->error);
		if (i > cursor && index < outline->screen.cursor)
			outline->screen.cursor += outline->lines.nr - before;
	}
	vec__release(&path);
}

bool outline__press_tree_key(struct outline *outline, int key)
{
	struct tui *tui = outline->screen.tui;

	if (key == '+' || key == 'e')
		toggle_line(outline, key == 'e' ? REACH_ALL : REACH_BRANCH);
	else if (key == '-')
		close_nearest(outline);
	else if (key == 'E')
		open_all(outline);
	else if (key == 'C')
		close_all(outline);
	else if (!outline->whole || (key != '/' && key != 'n'))
		return false;
	else if (key == 'n' || tui__prompt(tui, "Find function: ", tui->search))
		find_in_tree(outline);
	return true;
}

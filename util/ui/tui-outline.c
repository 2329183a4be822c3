// SPDX-License-Identifier: GPL-2.0-only
/* Lines that open into call trees: the list of functions, and the tree of the whole profile. */
#include "util/analyze/call-tree.h"
#include "util/base/text.h"
#include "util/ui/tui-screen.h"

/* Opening everything stops at branches below this percentage, as a report's trees do. */
#define LEAST_PERCENT_OPENED 0.5
#define INDENT 2

struct outline_line {
	u32 function;
	u32 depth;
	/* NULL for a function of the list that has never been opened. */
	struct call_tree *tree;
	u32 node;
	bool open;
};

typedef VEC(struct outline_line) outline_lines;

struct outline {
	struct screen screen;
	/* One tree of everything, and not a list of functions with a tree under each. */
	bool whole;
	bool bottom_up;
	bool by_self;
	double least_percent;
	char *name_filter;
	outline_lines lines;
	GPtrArray *trees;
	/* Made when the first tree is. */
	struct forest *forest;
	struct keys *keys;
	bool estimated;
};

static const struct tree_node *node_of(const struct outline_line *line)
{
	return &line->tree->nodes.at[line->node];
}

static bool is_listed(const struct outline *outline, const struct outline_line *line)
{
	return !outline->whole && !line->depth;
}

static bool make_forest(struct outline *outline, GError **err)
{
	struct tui *tui = outline->screen.tui;
	struct zoom zoom = { tui->zoom.tid, outline->whole ? tui->zoom.dso : NO_ID,
			     tui->zoom.function };
	AUTO(slice) *slice =
		tui__slice(tui, &zoom, SLICE_STACKS | (outline->whole ? 0 : SLICE_ANY_LEAF), err);

	if (!slice)
		return false;
	outline->estimated = slice->estimated;
	outline->keys = keys__new(tui->profile, KEY_FUNCTION, err);
	outline->forest = outline->keys ? forest__new(slice, err) : NULL;
	return outline->forest;
}

/* Gives @line the tree of its function, or of everything for NO_ID. */
static bool plant(struct outline *outline, struct outline_line *line, GError **err)
{
	const struct tree_options options = { outline->bottom_up, line->function };

	if (!outline->forest && !make_forest(outline, err))
		return false;
	line->tree = call_tree__new(outline->forest, outline->keys, &options, err);
	if (!line->tree)
		return false;
	g_ptr_array_add(outline->trees, line->tree);
	if (!call_tree__expand(line->tree, TREE_ROOT, err))
		return false;
	if (line->function != NO_ID && node_of(line)->nr_children)
		line->node = node_of(line)->first_child;
	return true;
}

static u64 total_of(const struct outline *outline, const struct outline_line *line)
{
	if (is_listed(outline, line))
		return outline->screen.tui->graph->nodes[line->function].inclusive.value;
	return node_of(line)->total.value;
}

static bool can_open(const struct outline_line *line)
{
	return !line->tree || cost__compare(node_of(line)->total, node_of(line)->self);
}

/* Pushes the children of @line on @pending, the last first. */
static bool push_children(struct outline *outline, struct outline_line *line,
			  outline_lines *pending, GError **err)
{
	if ((!line->tree && !plant(outline, line, err)) ||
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
	/* The children alone. */
	REACH_CHILDREN,
	/* On along a chain of calls, to where it first branches. */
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

/* The index past the lines under line @index. */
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
	memcpy(&lines->at[index], new, nr * sizeof(*new));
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

	close_all(outline);
	for (u32 index = outline->lines.nr; index--;) {
		u64 total = total_of(outline, &outline->lines.at[index]);
		u32 before = screen->nr_lines;

		if (tui__percent(screen->tui, total) >= LEAST_PERCENT_OPENED &&
		    !open_line(outline, index, REACH_ALL))
			return;
		if (index < screen->cursor)
			screen->cursor += screen->nr_lines - before;
	}
}

/* The node after @node in preorder, going round to the root after the last. NO_ID on failure. */
static u32 next_node(struct call_tree *tree, u32 node, GError **err)
{
	if (!call_tree__expand(tree, node, err))
		return NO_ID;
	if (tree->nodes.at[node].nr_children)
		return tree->nodes.at[node].first_child;
	for (; node != TREE_ROOT; node = tree->nodes.at[node].parent) {
		const struct tree_node *parent = &tree->nodes.at[tree->nodes.at[node].parent];

		if (node + 1 < parent->first_child + parent->nr_children)
			return node + 1;
	}
	return TREE_ROOT;
}

/* Opens the whole tree as far as @node, and puts the cursor there. */
static void reveal(struct outline *outline, const struct call_tree *tree, u32 node)
{
	u32 index = 0;

	for (u32 depth = 1;; depth++) {
		u32 step = node;

		while (tree->nodes.at[step].depth > depth)
			step = tree->nodes.at[step].parent;
		while (outline->lines.at[index].node != step)
			index++;
		outline->screen.cursor = index;
		if (step == node ||
		    (!outline->lines.at[index].open && !open_line(outline, index, REACH_CHILDREN)))
			return;
	}
}

static bool function_matches(const struct tui *tui, u32 function)
{
	return tui__matches(tui, tui->profile->functions.at[function].name);
}

/* A bottom-up tree is too large to search through in vain. */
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

/* The sort is stable, so equal costs stay in the graph's order. */
static int compare_self(const void *left, const void *right, void *context)
{
	const struct graph_node *nodes = context;
	const struct outline_line *a = left, *b = right;

	return cost__compare(nodes[a->function].self, nodes[b->function].self);
}

static bool list_functions(struct outline *outline, GError **err)
{
	const struct call_graph *graph = outline->screen.tui->graph;

	vec__for_each(function, &graph->order)
		if (passes(outline, *function) &&
		    !vec__push(&outline->lines, (struct outline_line){ *function }))
			return fail_memory(err);
	if (outline->by_self)
		g_qsort_with_data(outline->lines.at, outline->lines.nr, sizeof(*outline->lines.at),
				  compare_self, graph->nodes);
	return true;
}

static bool list_roots(struct outline *outline, GError **err)
{
	struct outline_line root = { NO_ID };

	if (!plant(outline, &root, err))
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

static void forget(struct outline *outline)
{
	g_ptr_array_set_size(outline->trees, 0);
	g_clear_pointer(&outline->forest, forest__free);
	g_clear_pointer(&outline->keys, keys__free);
	vec__release(&outline->lines);
	outline->estimated = false;
}

static u32 outline_function(struct screen *screen)
{
	return ((struct outline *)screen)->lines.at[screen->cursor].function;
}

/* The cursor stays on its function, if that is still there. */
static bool load_outline(struct screen *screen, GError **err)
{
	struct outline *outline = (struct outline *)screen;
	u32 function = screen->nr_lines ? outline_function(screen) : NO_ID;

	forget(outline);
	if (!(outline->whole ? list_roots : list_functions)(outline, err))
		return false;
	screen->nr_lines = outline->lines.nr;
	screen->cursor = 0;
	for (u32 i = 0; i < outline->lines.nr; i++)
		if (outline->lines.at[i].function == function)
			screen->cursor = i;
	return true;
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

/* Deep in a tree, the levels far above the cursor give up their room. */
static void append_indent(const struct outline *outline, GString *out, u32 depth)
{
	u32 room = terminal__columns(outline->screen.tui->terminal) / (4 * INDENT);
	u32 at_cursor = outline->lines.at[outline->screen.cursor].depth;
	u32 hidden = at_cursor - MIN(at_cursor, room);

	g_string_append_printf(out, "%*s", (int)(depth - MIN(depth, hidden)) * INDENT, "");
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
		self = outline->bottom_up ? total : node_of(line)->self.value;
	/* Above the sampled function, a bottom-up line is only a way of reaching it. */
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

static bool press_tree_key(struct outline *outline, int key)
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

static void set_name_filter(struct outline *outline, const char *text)
{
	g_free(outline->name_filter);
	outline->name_filter = *text ? g_strdup(text) : NULL;
}

/* True if the key was one of those that change the list. */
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

	if (screen->nr_lines && press_tree_key(outline, key))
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
	g_ptr_array_unref(outline->trees);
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
};

static struct outline *push_outline(struct tui *tui, bool bottom_up)
{
	struct outline *outline = tui__push(tui, &outline_screen, sizeof(*outline));

	outline->bottom_up = bottom_up;
	outline->trees = g_ptr_array_new_with_free_func((GDestroyNotify)call_tree__free);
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

// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/text-chains.h"

#include "util/analyze/graph/branch-counts.h"
#include "util/base/text.h"

#define MARGIN "            "
#define OPEN_BRANCH "|          "
#define CLOSED_BRANCH "           "
/* Where the width is bounded, each level takes only this many of those columns. */
#define NARROW_BRANCH 2
/* In an abridged tree, this many frames are kept at each end of a long chain without branches. */
#define RUN_END_LENGTH 10

/* A level is a node whose children are being drawn. */
struct chain_level {
	u32 node;
	u32 next;
	u32 nr_shown;
	/*
	 * The children's percentages are of @whole. In fractal mode, @rest is the part that is not
	 * drawn.
	 */
	struct cost whole;
	struct cost rest;
	size_t margin_length;
};

struct chain_drawing {
	struct table_printer *printer;
	struct chain_options options;
	u32 entry;
	struct cost whole;
	bool folds_runs;
	struct call_tree *tree;
	GString *margin;
	VEC(struct chain_level) levels;
	id_list nodes;
	bool out_of_memory;
};

static bool must_stop(const struct chain_drawing *drawing)
{
	return drawing->out_of_memory || drawing->printer->nr_lines >= drawing->printer->max_lines;
}

static const struct tree_node *expanded(struct chain_drawing *drawing, u32 node)
{
	drawing->out_of_memory |= !call_tree__expand(drawing->tree, node, NULL);
	return &drawing->tree->nodes.at[node];
}

static bool reaches_threshold(const struct chain_drawing *drawing, struct cost cost,
			      struct cost whole)
{
	return percent_of(cost.value, whole.value) >= drawing->options.threshold;
}

static void append_value(const struct chain_drawing *drawing, int width, struct cost cost,
			 struct cost whole)
{
	if (drawing->options.value == CHAIN_PERCENT)
		table_printer__append_percent(drawing->printer, width,
					      percent_of(cost.value, whole.value));
	else
		g_string_append_printf(drawing->printer->line, "%*" PRIu64, width,
				       drawing->options.value == CHAIN_COUNT ? cost.samples :
									       cost.value);
}

static void append_name(const struct chain_drawing *drawing, u32 node)
{
	const struct table_printer *printer = drawing->printer;
	struct branch_counts counts;

	if (!printer->out)
		return;
	frame__append_name(printer->line, printer->table->profile, drawing->options.key,
			   drawing->tree->nodes.at[node].frame);
	if (printer->table->profile->branch_view != BRANCH_HISTORY)
		return;
	counts = call_tree__branch_counts(drawing->tree, node);
	branch_counts__append(printer->line, &counts);
}

static GString *start_line(const struct chain_drawing *drawing)
{
	return g_string_append_len(drawing->printer->line, drawing->margin->str,
				   drawing->printer->out ? (gssize)drawing->margin->len : 0);
}

/* Returns the only child of @node if that has all of its cost, and otherwise NO_ID. */
static u32 sole_child(struct chain_drawing *drawing, u32 node)
{
	const struct tree_node *at = &drawing->tree->nodes.at[node];

	if (!cost__is_zero(at->ending))
		return NO_ID;
	at = expanded(drawing, node);
	return at->nr_children == 1 ? at->first_child : NO_ID;
}

/*
 * Ends the line with @node, draws the frames that follow until the tree branches, and returns the
 * last.
 */
static u32 draw_run(struct chain_drawing *drawing, u32 node)
{
	id_list *run = &drawing->nodes;

	run->nr = 0;
	for (u32 next = node; next != NO_ID; next = sole_child(drawing, node)) {
		node = next;
		drawing->out_of_memory |= !vec__push(run, node);
	}
	for (u32 i = 0; i < run->nr; i++) {
		if (i)
			start_line(drawing);
		if (drawing->folds_runs && i == RUN_END_LENGTH && run->nr > 3 * RUN_END_LENGTH) {
			i = run->nr - RUN_END_LENGTH - 1;
			g_string_append_printf(drawing->printer->line, "[%u more frames]",
					       run->nr - 2 * RUN_END_LENGTH);
		} else {
			append_name(drawing, run->at[i]);
		}
		table_printer__end_line(drawing->printer);
	}
	return node;
}

static void choose_children(struct chain_drawing *drawing, struct chain_level *level)
{
	const struct tree_node *at = expanded(drawing, level->node);

	for (; level->nr_shown < at->nr_children; level->nr_shown++) {
		struct cost cost = drawing->tree->nodes.at[at->first_child + level->nr_shown].total;

		if (!reaches_threshold(drawing, cost, level->whole) ||
		    (drawing->options.limit && level->nr_shown == drawing->options.limit))
			break;
		level->rest = cost__less(level->rest, cost);
	}
}

static void open_level(struct chain_drawing *drawing, u32 node)
{
	const struct tree_node *at = &drawing->tree->nodes.at[node];
	struct chain_level level = { node, .rest = cost__less(at->total, at->ending),
				     .margin_length = drawing->margin->len };

	level.whole = drawing->options.mode == CHAIN_FRACTAL ? level.rest : drawing->whole;
	if (!cost__is_zero(level.rest) && reaches_threshold(drawing, level.rest, level.whole))
		choose_children(drawing, &level);
	if (drawing->options.mode != CHAIN_FRACTAL || !level.nr_shown)
		level.rest = (struct cost){};
	drawing->out_of_memory |= !vec__push(&drawing->levels, level);
}

static void start_branch(const struct chain_drawing *drawing, bool is_last, struct cost cost,
			 struct cost whole)
{
	g_string_append(start_line(drawing), is_last ? " --" : "|--");
	append_value(drawing, 0, cost, whole);
	g_string_append(drawing->printer->line, "--");
}

static void draw_next_branch(struct chain_drawing *drawing, struct chain_level *level)
{
	u32 child = drawing->tree->nodes.at[level->node].first_child + level->next++;
	bool is_last = level->next == level->nr_shown && cost__is_zero(level->rest);
	gssize step = drawing->printer->options->max_width ? NARROW_BRANCH : -1;

	g_string_append_len(start_line(drawing), OPEN_BRANCH, step);
	table_printer__end_line(drawing->printer);
	start_branch(drawing, is_last, drawing->tree->nodes.at[child].total, level->whole);
	g_string_append_len(drawing->margin, is_last ? CLOSED_BRANCH : OPEN_BRANCH, step);
	open_level(drawing, draw_run(drawing, child));
}

static void draw_branches(struct chain_drawing *drawing, u32 node)
{
	drawing->levels.nr = 0;
	open_level(drawing, node);
	while (drawing->levels.nr && !must_stop(drawing)) {
		struct chain_level *level = &drawing->levels.at[drawing->levels.nr - 1];

		g_string_truncate(drawing->margin, level->margin_length);
		if (level->next < level->nr_shown) {
			draw_next_branch(drawing, level);
			continue;
		}
		if (!cost__is_zero(level->rest)) {
			start_branch(drawing, true, level->rest, level->whole);
			g_string_append(drawing->printer->line, "[...]");
			table_printer__end_line(drawing->printer);
		}
		drawing->levels.nr--;
	}
}

/* Where the table's lines start with the function, its tree does not repeat it. */
static bool repeats_entry(const struct chain_drawing *drawing, u32 node)
{
	const struct report_table *table = drawing->printer->table;

	return table->options.order->at[0].kind == SORT_SYMBOL &&
	       drawing->options.key == KEY_FUNCTION &&
	       drawing->tree->nodes.at[node].key == table->entries.at[drawing->entry].function;
}

static void draw_graph(struct chain_drawing *drawing)
{
	struct table_printer *printer = drawing->printer;
	u32 node = TREE_ROOT, first = sole_child(drawing, node);
	u64 first_line = printer->nr_lines;

	g_string_assign(drawing->margin, MARGIN);
	if (drawing->options.mode == CHAIN_GRAPH &&
	    !reaches_threshold(drawing, drawing->tree->nodes.at[node].total, drawing->whole))
		first = NO_ID;
	if (first != NO_ID && repeats_entry(drawing, first)) {
		node = first;
		first = sole_child(drawing, node);
	}
	if (first != NO_ID) {
		g_string_append(start_line(drawing), "|");
		table_printer__end_line(printer);
		g_string_append(start_line(drawing), "---");
		g_string_append(drawing->margin, "   ");
		node = draw_run(drawing, first);
	}
	draw_branches(drawing, node);
	if (printer->nr_lines > first_line)
		table_printer__end_line(printer);
}

static int compare_ends(const void *a, const void *b, void *context)
{
	const struct call_tree *tree = context;
	u32 x = *(const u32 *)a, y = *(const u32 *)b;

	/*
	 * Nodes were made level by level with siblings sorted, so their indices do not depend on
	 * the input's order.
	 */
	return cost__compare(tree->nodes.at[x].ending, tree->nodes.at[y].ending) ?: COMPARE(x, y);
}

static void draw_chain(struct chain_drawing *drawing, u32 end)
{
	const struct call_tree *tree = drawing->tree;
	struct table_printer *printer = drawing->printer;
	bool folded = drawing->options.mode == CHAIN_FOLDED;
	u32 depth = tree->nodes.at[end].depth;
	g_autofree u32 *chain = calloc(depth, sizeof(u32));

	if (!chain) {
		drawing->out_of_memory = true;
		return;
	}
	for (u32 node = end; node != TREE_ROOT; node = tree->nodes.at[node].parent)
		chain[tree->nodes.at[node].depth - 1] = node;
	g_string_append(printer->line, folded ? "" : CLOSED_BRANCH);
	append_value(drawing, 0, tree->nodes.at[end].ending, drawing->whole);
	for (u32 i = 0; i < depth; i++) {
		if (!folded)
			table_printer__end_line(printer);
		g_string_append(printer->line, !folded			   ? MARGIN "    " :
					       !i			   ? " " :
					       printer->options->separator ?:
									     ";");
		append_name(drawing, chain[i]);
	}
	table_printer__end_line(printer);
	if (!folded)
		table_printer__end_line(printer);
}

static void draw_whole_chains(struct chain_drawing *drawing)
{
	id_list *ends = &drawing->nodes;

	ends->nr = 0;
	for (u32 i = 1; i < drawing->tree->nodes.nr && !drawing->out_of_memory; i++) {
		const struct tree_node *node = &drawing->tree->nodes.at[i];

		if (!reaches_threshold(drawing, node->total, drawing->whole))
			continue;
		node = expanded(drawing, i);
		if (!cost__is_zero(node->ending) &&
		    reaches_threshold(drawing, node->ending, drawing->whole))
			drawing->out_of_memory |= !vec__push(ends, i);
	}
	vec__sort(ends, compare_ends, drawing->tree);
	for (u32 i = 0; i < MIN(ends->nr, drawing->options.limit ?: NO_ID) && !must_stop(drawing);
	     i++)
		draw_chain(drawing, ends->at[i]);
}

static void draw_call(const struct chain_drawing *drawing, const struct graph_call *call,
		      bool incoming)
{
	const struct profile *profile = drawing->printer->table->profile;
	u32 function = incoming ? call->caller : call->callee;
	u32 dso = profile->functions.at[function].dso;
	GString *line = drawing->printer->line;

	g_string_append(line, incoming ? MARGIN "caller " : MARGIN "callee ");
	append_value(drawing, drawing->options.value == CHAIN_PERCENT ? 8 : 14, call->cost,
		     drawing->whole);
	if (drawing->printer->table->graph->counted)
		g_string_append_printf(line, " %12" PRIu64 "x", call->calls);
	function__append_name(g_string_append(line, "  "), profile, function);
	if (dso != profile->functions.at[incoming ? call->callee : call->caller].dso && dso) {
		text__append_printable(g_string_append(line, "  ["), profile->dsos.at[dso].name);
		g_string_append_c(line, ']');
	}
	table_printer__end_line(drawing->printer);
}

static void draw_call_list(const struct chain_drawing *drawing, struct id_range calls,
			   bool incoming)
{
	const struct cost_graph *graph = drawing->printer->table->graph;

	for (u32 i = 0; i < MIN(calls.nr, drawing->options.limit ?: NO_ID); i++) {
		const struct graph_call *call = &graph->calls.at[calls.at[i]];

		if (reaches_threshold(drawing, call->cost, drawing->whole))
			draw_call(drawing, call, incoming);
	}
}

static void draw_calls(const struct chain_drawing *drawing)
{
	const struct report_table *table = drawing->printer->table;
	u32 function = table->entries.at[drawing->entry].function;
	u64 first_line = drawing->printer->nr_lines;

	draw_call_list(drawing, cost_graph__callers(table->graph, function), true);
	draw_call_list(drawing, cost_graph__callees(table->graph, function), false);
	if (drawing->printer->nr_lines > first_line)
		table_printer__end_line(drawing->printer);
}

static void draw(struct chain_drawing *drawing)
{
	if (drawing->options.mode == CHAIN_CALLS)
		draw_calls(drawing);
	else if (drawing->options.mode == CHAIN_FLAT || drawing->options.mode == CHAIN_FOLDED)
		draw_whole_chains(drawing);
	else
		draw_graph(drawing);
}

static void draw_within(struct chain_drawing *drawing, u32 max_lines)
{
	struct table_printer *printer = drawing->printer, trial = *printer;

	drawing->folds_runs = true;
	drawing->printer = &trial;
	trial.out = NULL;
	trial.max_lines = max_lines + 1;
	for (;;) {
		trial.nr_lines = 0;
		draw(drawing);
		if (trial.nr_lines <= max_lines || drawing->options.threshold > 100)
			break;
		drawing->options.threshold = MAX(drawing->options.threshold * 1.5, 0.01);
	}
	drawing->printer = printer;
	draw(drawing);
}

bool table_printer__draw_chains(struct table_printer *printer, u32 entry, struct call_tree **tree,
				u32 max_lines, GError **err)
{
	const struct chain_options *options = &printer->options->chains;
	struct chain_drawing drawing = { printer, *options, entry,
					 text__whole(printer->table, printer->options, 0) };

	if (options->mode == CHAIN_NONE ||
	    (options->mode != CHAIN_FRACTAL && options->mode != CHAIN_CALLS &&
	     !reaches_threshold(&drawing, report_table__weight(printer->table, 0, entry),
				drawing.whole)))
		return true;
	if (options->mode != CHAIN_CALLS && !*tree) {
		*tree = report_table__tree(printer->table, entry, printer->keys, options->bottom_up,
					   err);
		if (!*tree)
			return false;
	}
	drawing.tree = *tree;
	drawing.margin = g_string_new(NULL);
	if (max_lines)
		draw_within(&drawing, max_lines);
	else
		draw(&drawing);
	g_string_free(drawing.margin, TRUE);
	vec__release(&drawing.levels);
	vec__release(&drawing.nodes);
	return !drawing.out_of_memory || fail_memory(err);
}

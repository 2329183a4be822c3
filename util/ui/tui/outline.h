/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An outline has lines that open into call trees. It is the list of functions, or the tree of the
 * whole profile.
 */
#ifndef PERFSF_UI_TUI_OUTLINE_H
#define PERFSF_UI_TUI_OUTLINE_H

#include "util/analyze/graph/call-tree.h"
#include "util/ui/tui/screen.h"

struct outline_line {
	u32 function;
	u32 depth;
	/* This is NULL for a function of the list that has never been opened. */
	struct call_tree *tree;
	u32 node;
	bool open;
};

typedef VEC(struct outline_line) outline_lines;

struct outline {
	struct screen screen;
	/* The outline is one tree of the whole profile, and not a list of functions. */
	bool whole;
	bool bottom_up;
	bool by_self;
	double least_percent;
	char *name_filter;
	outline_lines lines;
	VEC(struct call_tree *) trees;
	/* These are made when the first tree is needed. */
	struct forest *forest;
	struct keys *keys;
	bool estimated;
};

/* Fills the lines of a whole tree, all closed. */
bool outline__list_roots(struct outline *outline, GError **err);
/* Opens the lines that were open among @old, and moves the cursor to its line there. */
void outline__restore(struct outline *outline, const outline_lines *old, u32 cursor);
/*
 * Handles the keys that open, close or search trees, and returns false for any other. The outline
 * must have a line.
 */
bool outline__press_tree_key(struct outline *outline, int key);

static inline const struct tree_node *node_of(const struct outline_line *line)
{
	return &line->tree->nodes.at[line->node];
}

static inline bool is_listed(const struct outline *outline, const struct outline_line *line)
{
	return !outline->whole && !line->depth;
}

static inline u64 total_of(const struct outline *outline, const struct outline_line *line)
{
	if (is_listed(outline, line))
		return outline->screen.tui->graph->nodes[line->function].inclusive.value;
	return node_of(line)->total.value;
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/graph/call-tree.h"

/* This is a member that will belong to a child of the node that is being expanded. */
struct pending_member {
	struct tree_member member;
	u32 child;
};

/*
 * A top-down tree of a table entry shows the entry's own samples from the outermost frame, and the
 * other samples from the entry down. So each cost is split into an own part and the rest. A subtree
 * is a range of nodes, and these running sums give its own part.
 */
struct leaf_sum {
	u32 node;
	struct cost so_far;
};

/* Calls mostly come in ascending order of @node, so the search starts where the last one ended. */
static struct cost own_cost_before(struct call_tree *tree, u32 node)
{
	const struct leaf_sum *sums = tree->own_leaves.at;
	u32 low = tree->last_search, high;

	if (low && sums[low - 1].node >= node)
		low = 0;
	high = low;
	for (u32 step = 1; high < tree->own_leaves.nr && sums[high].node < node; step *= 2) {
		low = high + 1;
		high = MIN(high + step, tree->own_leaves.nr);
	}
	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (sums[middle].node < node)
			low = middle + 1;
		else
			high = middle;
	}
	tree->last_search = low;
	return low ? sums[low - 1].so_far : (struct cost){};
}

/*
 * Returns the own part of @whole if @own, and otherwise the rest. @whole is the cost of the nodes
 * from @first up to @end.
 */
static struct cost part_of(struct call_tree *tree, struct cost whole, u32 first, u32 end, bool own)
{
	struct cost part = {};

	if (tree->own_leaves.nr && !cost__is_zero(whole)) {
		struct cost before = own_cost_before(tree, first);

		part = cost__less(own_cost_before(tree, end), before);
	}
	return own ? part : cost__less(whole, part);
}

static bool add_step(struct call_tree *tree, u32 node, bool own, struct cost cost)
{
	struct tree_member *last =
		tree->steps.nr ? &tree->steps.at[tree->steps.nr - 1].member : NULL;

	if (cost__is_zero(cost))
		return true;
	if (tree->steps.nr && last->node == node && last->own == own) {
		cost__add(&last->cost, cost);
		return true;
	}
	return vec__push(&tree->steps, (struct pending_member){ { node, own, cost } });
}

static bool step_into(struct call_tree *tree, u32 node, bool own)
{
	struct cost total = forest__total(tree->forest, node);

	return add_step(tree, node, own,
			part_of(tree, total, node, tree->forest->nodes.at[node].end, own));
}

/* A member that has all of its node's cost has all of every descendant's, which saves a search. */
static bool has_whole_subtree(const struct call_tree *tree, const struct tree_member *member)
{
	return !cost__compare(member->cost, forest__total(tree->forest, member->node));
}

static bool step_from(struct call_tree *tree, const struct tree_member *member)
{
	const struct forest *forest = tree->forest;
	u32 parent = forest->nodes.at[member->node].parent;
	bool whole;

	if (tree->options.bottom_up)
		return forest__is_root(forest, parent) ||
		       add_step(tree, parent, false, member->cost);
	whole = has_whole_subtree(tree, member);
	for (u32 child = member->node + 1; child < forest->nodes.at[member->node].end;
	     child = forest->nodes.at[child].end)
		if (whole ? !add_step(tree, child, member->own, forest__total(forest, child)) :
			    !step_into(tree, child, member->own))
			return false;
	return true;
}

static struct cost ending_of(struct call_tree *tree, const struct tree_member *member)
{
	const struct forest *forest = tree->forest;
	u32 node = member->node;

	if (tree->options.bottom_up)
		return forest__is_root(forest, forest->nodes.at[node].parent) ? member->cost :
										(struct cost){};
	if (has_whole_subtree(tree, member))
		return forest__ending(forest, node);
	return part_of(tree, forest__ending(forest, node), node, node + 1, member->own);
}

static void merge_member(struct call_tree *tree, struct tree_node *node,
			 const struct tree_member *member)
{
	u32 frame = tree->forest->nodes.at[member->node].frame;

	if (!node->nr_members++ || (tree->keys->kind != KEY_FUNCTION &&
				    frame__compare(tree->keys->profile, frame, node->frame) < 0))
		node->frame = frame;
	cost__add(&node->total, member->cost);
	cost__add(&node->ending, ending_of(tree, member));
}

/* Appends one node for each distinct key among the steps. */
static bool match_steps(struct call_tree *tree, u32 parent)
{
	struct tree_node fresh = { .key = NO_ID, parent, tree->nodes.at[parent].depth + 1 };
	u32 first = tree->nodes.nr, sibling = 0;
	INTERN(u32) siblings = {};
	bool ok = true;

	for (u32 i = 0; ok && i < tree->steps.nr; i++) {
		struct pending_member *step = &tree->steps.at[i];
		u32 key = tree->keys->of_frame[tree->forest->nodes.at[step->member.node].frame];

		if (key != fresh.key) {
			fresh.key = key;
			sibling = intern(&siblings, &key);
		}
		step->child = first + sibling;
		ok = sibling != NO_ID &&
		     (step->child < tree->nodes.nr || vec__push(&tree->nodes, fresh));
		if (ok)
			merge_member(tree, &tree->nodes.at[step->child], &step->member);
	}
	intern__release(&siblings);
	return ok;
}

/*
 * Bottom-up, the children have no more members than their parent, and can take the place of its
 * members. That keeps the memory for a deep recursion linear. The members of an expanded node
 * are needed only to count branches, and branch 0 stands for none.
 */
static bool reuses_members(const struct call_tree *tree, u32 parent)
{
	return tree->options.bottom_up && parent != TREE_ROOT &&
	       tree->forest->profile->branches.nr <= 1;
}

static bool place_members(struct call_tree *tree, u32 parent, u32 first_child)
{
	u32 next = tree->members.nr;

	if (reuses_members(tree, parent)) {
		next = tree->nodes.at[parent].first_member;
		tree->nodes.at[parent].nr_members = 0;
	} else if (vec__reserve(&tree->members, (u64)next + tree->steps.nr)) {
		tree->members.nr += tree->steps.nr;
	} else {
		return false;
	}
	for (u32 i = first_child; i < tree->nodes.nr; i++) {
		next += tree->nodes.at[i].nr_members;
		tree->nodes.at[i].first_member = next;
	}
	for (u32 i = tree->steps.nr; i--;) {
		const struct pending_member *step = &tree->steps.at[i];

		tree->members.at[--tree->nodes.at[step->child].first_member] = step->member;
	}
	return true;
}

static int compare_siblings(const void *a, const void *b, void *context)
{
	const struct call_tree *tree = context;
	const struct tree_node *x = a, *y = b;

	return cost__compare(x->total, y->total) ?: keys__compare(tree->keys, x->key, y->key);
}

/* Turns the steps into the children of @parent. */
static bool add_children(struct call_tree *tree, u32 parent)
{
	u32 first = tree->nodes.nr;
	struct tree_node *node;

	if (!match_steps(tree, parent) || !place_members(tree, parent, first)) {
		tree->nodes.nr = first;
		return false;
	}
	node = &tree->nodes.at[parent];
	node->expanded = true;
	node->first_child = first;
	node->nr_children = tree->nodes.nr - first;
	if (node->nr_children > 1)
		qsort_r(tree->nodes.at + first, node->nr_children, sizeof(*node), compare_siblings,
			tree);
	return true;
}

bool call_tree__expand(struct call_tree *tree, u32 node, GError **err)
{
	const struct tree_node *at = &tree->nodes.at[node];

	if (at->expanded)
		return true;
	tree->steps.nr = 0;
	for (u32 i = 0; i < at->nr_members; i++)
		if (!step_from(tree, &tree->members.at[at->first_member + i]))
			return fail_memory(err);
	return add_children(tree, node) || fail_memory(err);
}

u32 call_tree__next(const struct call_tree *tree, u32 node)
{
	const struct tree_node *nodes = tree->nodes.at;

	if (nodes[node].nr_children)
		return nodes[node].first_child;
	for (; node != TREE_ROOT; node = nodes[node].parent) {
		const struct tree_node *parent = &nodes[nodes[node].parent];

		if (node + 1 < parent->first_child + parent->nr_children)
			return node + 1;
	}
	return TREE_ROOT;
}

struct cost call_tree__self(const struct call_tree *tree, u32 node)
{
	const struct tree_node *at = &tree->nodes.at[node];
	struct cost self = {};

	for (u32 i = 0; i < at->nr_members; i++)
		cost__add(&self,
			  forest__self(tree->forest, tree->members.at[at->first_member + i].node));
	return self;
}

static bool start_top_down(struct call_tree *tree, struct id_range activations,
			   struct id_range leaves)
{
	const struct forest *forest = tree->forest;
	struct cost so_far = {};
	u32 covered = 0;

	for (u32 i = 0; i < leaves.nr; i++) {
		cost__add(&so_far, forest__ending(forest, leaves.at[i]));
		if (!vec__push(&tree->own_leaves, (struct leaf_sum){ leaves.at[i], so_far }))
			return false;
	}
	for (u32 i = 0; i < leaves.nr; i++) {
		u32 outermost = leaves.at[i];

		if (outermost < covered)
			continue;
		while (!forest__is_root(forest, forest->nodes.at[outermost].parent))
			outermost = forest->nodes.at[outermost].parent;
		covered = forest->nodes.at[outermost].end;
		if (!step_into(tree, outermost, true))
			return false;
	}
	covered = 0;
	for (u32 i = 0; i < activations.nr; i++) {
		if (activations.at[i] < covered)
			continue;
		covered = forest->nodes.at[activations.at[i]].end;
		if (!step_into(tree, activations.at[i], false))
			return false;
	}
	return true;
}

/* Subtracts @cost, which lies at @node, from the innermost of the @open activations around it. */
static void take_from_enclosing(const struct forest *forest, struct tree_member *starts,
				struct id_range *open, u32 node, struct cost cost)
{
	while (open->nr && forest->nodes.at[starts[open->at[open->nr - 1]].node].end <= node)
		open->nr--;
	if (open->nr) {
		struct tree_member *enclosing = &starts[open->at[open->nr - 1]];

		enclosing->cost = cost__less(enclosing->cost, cost);
	}
}

/*
 * A branch history starts at its newest branch, because the sampled address would only split the
 * tree.
 */
static u32 last_branch(const struct forest *forest, u32 leaf)
{
	u32 before = forest->nodes.at[forest__host(forest, leaf)].parent;

	return forest__is_root(forest, before) ? leaf : before;
}

static bool start_bottom_up(struct call_tree *tree, struct id_range activations,
			    struct id_range leaves)
{
	const struct forest *forest = tree->forest;
	u32 total = activations.nr + leaves.nr, next = 0, next_leaf = 0;
	g_autofree struct tree_member *starts = calloc(total + 1, sizeof(*starts));
	g_autofree u32 *nesting = calloc(activations.nr + 1, sizeof(u32));
	struct id_range open = { nesting };

	if (!starts || !nesting)
		return false;
	for (u32 i = 0; i < total; i++) {
		bool is_leaf =
			next == activations.nr ||
			(next_leaf < leaves.nr && leaves.at[next_leaf] < activations.at[next]);
		u32 node = is_leaf ? leaves.at[next_leaf++] : activations.at[next++];

		starts[i].node = node;
		starts[i].cost =
			is_leaf ? forest__ending(forest, node) : forest__total(forest, node);
		take_from_enclosing(forest, starts, &open, node, starts[i].cost);
		if (!is_leaf)
			open.at[open.nr++] = i;
		else if (forest->profile->branch_view == BRANCH_HISTORY)
			starts[i].node = last_branch(forest, node);
	}
	for (u32 i = 0; i < total; i++)
		if (!add_step(tree, starts[i].node, false, starts[i].cost))
			return false;
	return true;
}

static struct call_tree *start_tree(struct forest *forest, const struct keys *keys,
				    const struct tree_options *options, struct id_range activations,
				    struct id_range leaves, GError **err)
{
	AUTO(call_tree) *tree = g_new0(struct call_tree, 1);

	*tree = (struct call_tree){ .forest = forest, .keys = keys, .options = *options };
	if (!vec__push(&tree->nodes, (struct tree_node){ .key = NO_ID, .parent = NO_ID }) ||
	    !(options->bottom_up ? start_bottom_up : start_top_down)(tree, activations, leaves) ||
	    !add_children(tree, TREE_ROOT)) {
		fail_memory(err);
		return NULL;
	}
	for (u32 i = 1; i < tree->nodes.nr; i++)
		cost__add(&tree->nodes.at[TREE_ROOT].total, tree->nodes.at[i].total);
	return g_steal_pointer(&tree);
}

struct call_tree *call_tree__new_for_entry(struct forest *forest, const struct keys *keys,
					   bool bottom_up, struct id_range activations,
					   struct id_range leaves, GError **err)
{
	return start_tree(forest, keys, &(struct tree_options){ bottom_up, NO_ID }, activations,
			  leaves, err);
}

/* An activation is a node of the function. For the whole profile, every node counts as one. */
struct call_tree *call_tree__new(struct forest *forest, const struct keys *keys,
				 const struct tree_options *options, GError **err)
{
	g_autofree u32 *nodes = calloc(forest->nodes.nr + 1, sizeof(u32));
	struct id_range activations = { nodes };

	if (!nodes) {
		fail_memory(err);
		return NULL;
	}
	for (u32 i = 0; i < forest->nodes.nr; i++) {
		u32 function = forest->profile->frames.at[forest->nodes.at[i].frame].function;

		if (!forest__is_root(forest, i) &&
		    (options->function == NO_ID || options->function == function))
			nodes[activations.nr++] = i;
	}
	return start_tree(forest, keys, options, activations, (struct id_range){}, err);
}

void call_tree__free(struct call_tree *tree)
{
	vec__release(&tree->nodes);
	vec__release(&tree->members);
	vec__release(&tree->steps);
	vec__release(&tree->own_leaves);
	g_free(tree);
}

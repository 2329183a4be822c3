// SPDX-License-Identifier: GPL-2.0-only
/*
 * An entry is a group, the values of the keys that a whole sample shares, and a place, the values
 * of the keys of one frame. Each group gets its own root in a forest, so that one pass over the
 * nodes gives every entry its costs.
 */
#include "util/analyze/table/table.h"

#include "util/analyze/select/thread-names.h"

#define NOT_YET (NO_ID - 1)

/* A list of values, interned from its end. Lists are numbered from 1; 0 is the empty one. */
struct value_list {
	u64 rest;
	struct sort_value value;
};

/* The entry that a place had last. */
struct place_visit {
	u32 group;
	u32 entry;
	/* Up to this node, the entry's inclusive cost is counted already. */
	u32 counted_until;
};

struct table_builder {
	struct report_table *table;
	struct profile *profile;
	const struct table_options *options;
	struct filter *filter;
	INTERN(struct value_list) groups, places;
	/* The rest is for one column at a time. */
	struct table_column *column;
	u32 *place_of_frame;
	VEC(struct place_visit) visits;
	/* A bare failure would be taken for a frame that is filtered out. */
	bool out_of_memory;
};

static u32 intern_values(struct table_builder *builder, const struct sort_input *subject,
			 bool of_frame)
{
	const struct sort_order *order = builder->options->order;
	u32 list = 0;

	for (const struct sort_key *key = order->at; key < order->at + order->nr; key++) {
		struct value_list link = { list };

		if (!!(key->traits & SORT_OF_FRAME) != of_frame)
			continue;
		link.value = sort_key__value(key, builder->profile, subject);
		list = intern(of_frame ? &builder->places : &builder->groups, &link) + 1;
		builder->out_of_memory |= !list;
	}
	return list;
}

static bool is_shown(const struct table_builder *builder, u32 frame)
{
	return filter__has_function(builder->filter, builder->profile->frames.at[frame].function) &&
	       !(builder->options->only_named &&
		 (profile__function_of(builder->profile, frame)->flags & FUNCTION_UNNAMED));
}

static u32 place_of(struct table_builder *builder, u32 frame)
{
	u32 *place = &builder->place_of_frame[frame];
	struct sort_input subject = { .frame = frame, .position = frame };

	if (*place == NOT_YET)
		*place = is_shown(builder, frame) ? intern_values(builder, &subject, true) : NO_ID;
	return *place;
}

/* As in perf, self cost goes to the function that holds the code, at the innermost line. */
static u32 self_place_of(struct table_builder *builder, const struct forest *forest, u32 node)
{
	const struct forest_node *leaf = &forest->nodes.at[node];
	struct sort_input subject = { .frame = forest->nodes.at[forest__host(forest, node)].frame,
				      .position = leaf->frame };

	if (builder->profile->branch_view == BRANCH_PAIRS) {
		subject.from = forest->nodes.at[leaf->parent].frame;
		if (!is_shown(builder, subject.from) && !is_shown(builder, subject.frame))
			return NO_ID;
	} else if (subject.frame == leaf->frame) {
		return place_of(builder, leaf->frame);
	} else if (!is_shown(builder, subject.frame)) {
		return NO_ID;
	}
	return intern_values(builder, &subject, true);
}

static struct place_visit *visit_entry(struct table_builder *builder, u32 group, u32 place,
				       u32 depth)
{
	struct report_table *table = builder->table;
	struct place_visit *visit;

	if (place == NO_ID || builder->out_of_memory)
		return NULL;
	builder->out_of_memory = true;
	while (builder->visits.nr <= place)
		if (!vec__push(&builder->visits, (struct place_visit){ .group = NO_ID }))
			return NULL;
	visit = &builder->visits.at[place];
	if (visit->group != group) {
		struct report_entry entry = { group, place, depth, NO_ID };

		*visit = (struct place_visit){ group, intern_by(&table->entries, depth, &entry) };
		while (builder->column->costs.nr <= visit->entry)
			if (visit->entry == NO_ID ||
			    !vec__push(&builder->column->costs, (struct entry_cost){}))
				return NULL;
	}
	builder->out_of_memory = false;
	table->entries.at[visit->entry].depth = MIN(table->entries.at[visit->entry].depth, depth);
	return visit;
}

/* These two return the entry, or NO_ID. */
static u32 count_activation(struct table_builder *builder, const struct forest *forest, u32 node,
			    u32 group, u32 depth)
{
	const struct forest_node *at = &forest->nodes.at[node];
	struct place_visit *visit =
		visit_entry(builder, group, place_of(builder, at->frame), depth);

	if (!visit)
		return NO_ID;
	if (node >= visit->counted_until) {
		cost__add(&builder->column->costs.at[visit->entry].children, at->total);
		visit->counted_until = at->end;
	}
	return visit->entry;
}

static u32 count_self(struct table_builder *builder, const struct forest *forest, u32 node,
		      u32 group, u32 depth)
{
	struct place_visit *visit =
		visit_entry(builder, group, self_place_of(builder, forest, node), depth);
	struct cost self = forest->nodes.at[node].self;

	if (!visit)
		return NO_ID;
	cost__add(&builder->column->selected, self);
	cost__add(&builder->column->costs.at[visit->entry].self, self);
	if (node >= visit->counted_until)
		cost__add(&builder->column->costs.at[visit->entry].children, self);
	return visit->entry;
}

static bool count_forest(struct table_builder *builder, const struct forest *forest, bool for_trees)
{
	struct report_table *table = builder->table;
	u32 nr = forest->nodes.nr, group = NO_ID;
	g_autofree u32 *depths = calloc(nr, sizeof(u32));
	g_autofree u32 *activations = calloc(nr, sizeof(u32));
	g_autofree u32 *leaves = calloc(nr, sizeof(u32));

	if (!depths || !activations || !leaves)
		return false;
	for (u32 i = 0; i < nr; i++) {
		activations[i] = leaves[i] = NO_ID;
		if (forest__is_root(forest, i)) {
			group++;
			continue;
		}
		depths[i] = depths[forest->nodes.at[i].parent] + 1;
		if (builder->options->children)
			activations[i] = count_activation(builder, forest, i, group, depths[i]);
		if (!cost__is_zero(forest->nodes.at[i].self))
			leaves[i] = count_self(builder, forest, i, group, depths[i]);
	}
	return !for_trees ||
	       (buckets__fill(&table->activations, table->entries.nr, activations, nr) &&
		buckets__fill(&table->leaves, table->entries.nr, leaves, nr));
}

/* For each stack, the innermost of its functions that matches, or NO_ID. */
static u32 *find_parents(const struct profile *profile, GRegex *pattern)
{
	g_autofree bool *matches = calloc(profile->functions.nr, sizeof(bool));
	u32 *parents = matches ? calloc(profile->stacks.nr, sizeof(u32)) : NULL;

	if (!parents)
		return NULL;
	for (u32 i = 0; i < profile->functions.nr; i++)
		matches[i] = g_regex_match(pattern, profile->functions.at[i].name, 0, NULL);
	parents[EMPTY_STACK] = NO_ID;
	for (u32 i = 1; i < profile->stacks.nr; i++) {
		u32 function = profile->frames.at[profile->stacks.at[i].frame].function;

		parents[i] = matches[function] ? function : parents[profile->stacks.at[i].parent];
	}
	return parents;
}

static struct forest *grow_forest(struct table_builder *builder)
{
	const struct slice *slice = builder->column->slice;
	GRegex *pattern = builder->options->parent;
	g_autofree u32 *parents = pattern ? find_parents(builder->profile, pattern) : NULL;
	g_autofree u32 *groups = calloc(slice->rows.nr + 1, sizeof(u32));
	struct sort_input last = { .context = NO_ID };
	u32 group = 0;

	if (!groups || (pattern && !parents))
		return NULL;
	for (u32 i = 0; i < slice->rows.nr; i++) {
		const struct slice_row *row = &slice->rows.at[i];
		struct sort_input subject = { row->context, parents ? parents[row->stack] : NO_ID };

		if (subject.context != last.context || subject.parent != last.parent)
			group = intern_values(builder, &subject, false);
		last = subject;
		groups[i] = builder->options->only_with_parent && subject.parent == NO_ID ? NO_ID :
											    group;
	}
	return forest__new_grouped(slice, groups, builder->groups.nr + 1, NULL);
}

static bool fill_from_stacks(struct table_builder *builder)
{
	struct report_table *table = builder->table;
	bool for_trees = builder->options->trees && builder->column == table->columns;
	AUTO(forest) *forest = grow_forest(builder);

	if (!forest || !count_forest(builder, forest, for_trees))
		return false;
	if (for_trees) {
		table->forest = g_steal_pointer(&forest);
		table->nr_tree_entries = table->entries.nr;
	}
	return true;
}

static bool fill_from_edges(struct table_builder *builder)
{
	AUTO(cost_graph) *graph = cost_graph__new(builder->column->slice, KEY_FUNCTION, NULL);

	if (!graph)
		return false;
	vec__for_each(function, &graph->order) {
		const struct graph_node *node = &graph->nodes[*function];
		u32 place = place_of(builder, graph->keys->frames[*function]);
		struct place_visit *visit;

		if (!builder->options->children && cost__is_zero(node->self))
			continue;
		visit = visit_entry(builder, 0, place, 0);
		if (!visit)
			continue;
		cost__add(&builder->column->selected, node->self);
		builder->column->costs.at[visit->entry] =
			(struct entry_cost){ node->self, node->inclusive };
	}
	if (builder->column == builder->table->columns)
		builder->table->graph = g_steal_pointer(&graph);
	return true;
}

static bool fill_column(struct table_builder *builder, u32 metric, GError **err)
{
	const struct table_options *options = builder->options;
	struct profile *profile = builder->profile;
	bool by_function = sort_order__is_by_function(options->order);
	bool stacks = options->trees || options->parent || (options->children && !by_function);
	struct slice *slice = slice__new(profile, metric, options->selection,
					 SLICE_ANY_LEAF | (stacks ? SLICE_STACKS : 0), err);
	g_autofree u32 *place_of_frame = NULL;

	builder->column->slice = slice;
	if (!slice)
		return false;
	builder->visits.nr = 0;
	builder->place_of_frame = place_of_frame = calloc(profile->frames.nr, sizeof(u32));
	for (u32 i = 0; place_of_frame && i < profile->frames.nr; i++)
		place_of_frame[i] = NOT_YET;
	g_clear_pointer(&builder->filter, filter__free);
	builder->filter = filter__new(profile, options->selection, NULL);
	return (place_of_frame && builder->filter &&
		(by_function && slice->edges.nr ? fill_from_edges : fill_from_stacks)(builder) &&
		!builder->out_of_memory) ||
	       fail_memory(err);
}

static void unfold_entry(const struct table_builder *builder, const struct thread_names *names,
			 u32 id)
{
	const struct sort_order *order = builder->options->order;
	struct sort_value *values = &builder->table->values[(size_t)id * order->nr];
	struct report_entry *entry = &builder->table->entries.at[id];
	u32 group = entry->group, place = entry->place;

	for (u32 i = order->nr; i--;) {
		enum sort_kind kind = order->at[i].kind;
		bool of_frame = order->at[i].traits & SORT_OF_FRAME;
		const struct value_list *link =
			of_frame ? &builder->places.at[place - 1] : &builder->groups.at[group - 1];

		*(of_frame ? &place : &group) = link->rest;
		values[i] = link->value;
		if (kind == SORT_SYMBOL)
			entry->function = values[i].function;
		if (kind == SORT_PID || kind == SORT_TID)
			values[i].text =
				thread_names__get(names, kind == SORT_PID, values[i].number);
	}
}

static int compare_entries(const void *a, const void *b, void *context)
{
	const struct report_table *table = context;
	u32 x = *(const u32 *)a, y = *(const u32 *)b;
	int order = 0;

	for (u32 i = 0; !order && i < table->nr_columns; i++)
		order = cost__compare(report_table__weight(table, i, x),
				      report_table__weight(table, i, y));
	if (!order && table->options.children)
		order = FIRST_DIFFERENCE(
			COMPARE(table->entries.at[x].depth, table->entries.at[y].depth),
			cost__compare(report_table__cost(table, 0, y).self,
				      report_table__cost(table, 0, x).self));
	for (u32 i = 0; !order && i < table->options.order->nr; i++)
		order = sort_value__compare(table->profile, &report_table__values(table, x)[i],
					    &report_table__values(table, y)[i]);
	return order;
}

static bool finish(struct table_builder *builder)
{
	struct report_table *table = builder->table;
	AUTO(thread_names) *names = thread_names__new(builder->profile);

	table->values = calloc((size_t)table->entries.nr * builder->options->order->nr + 1,
			       sizeof(*table->values));
	if (!names || !table->values || !vec__reserve(&table->order, table->entries.nr))
		return false;
	for (u32 i = 0; i < table->entries.nr; i++) {
		unfold_entry(builder, names, i);
		table->order.at[table->order.nr++] = i;
	}
	vec__sort(&table->order, compare_entries, table);
	if (builder->options->graph && !table->graph)
		table->graph = cost_graph__new(table->columns[0].slice, KEY_FUNCTION, NULL);
	return !builder->profile->out_of_memory && (table->graph || !builder->options->graph);
}

struct report_table *report_table__new(struct profile *profile, struct id_range metrics,
				       const struct table_options *options, GError **err)
{
	AUTO(report_table) *table = g_new0(struct report_table, 1);
	struct table_builder builder = { table, profile, options };
	bool ok = true;

	*table = (struct report_table){ profile, *options, g_new0(struct table_column, metrics.nr),
					metrics.nr };
	for (u32 i = 0; ok && i < metrics.nr; i++) {
		builder.column = &table->columns[i];
		ok = fill_column(&builder, metrics.at[i], err);
	}
	ok = ok && (finish(&builder) || fail_memory(err));
	g_clear_pointer(&builder.filter, filter__free);
	intern__release(&builder.groups);
	intern__release(&builder.places);
	vec__release(&builder.visits);
	return ok ? g_steal_pointer(&table) : NULL;
}

void report_table__free(struct report_table *table)
{
	for (u32 i = 0; i < table->nr_columns; i++) {
		g_clear_pointer(&table->columns[i].slice, slice__free);
		vec__release(&table->columns[i].costs);
	}
	g_free(table->columns);
	intern__release(&table->entries);
	vec__release(&table->order);
	g_clear_pointer(&table->graph, cost_graph__free);
	free(table->values);
	g_clear_pointer(&table->forest, forest__free);
	buckets__release(&table->activations);
	buckets__release(&table->leaves);
	g_free(table);
}

struct call_tree *report_table__tree(const struct report_table *table, u32 entry,
				     const struct keys *keys, bool bottom_up, GError **err)
{
	struct id_range activations = {}, leaves = {};

	if (entry < table->nr_tree_entries) {
		activations = buckets__get(&table->activations, entry);
		leaves = buckets__get(&table->leaves, entry);
	}
	return call_tree__new_for_entry(table->forest, keys, bottom_up, activations, leaves, err);
}

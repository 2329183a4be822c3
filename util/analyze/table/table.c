// SPDX-License-Identifier: GPL-2.0-only
/*
 * An entry is identified by a group and a place. The group holds the values of the keys that apply
 * to a whole sample, and the place holds those of the keys that apply to one frame. Each group gets
 * its own root in a forest, so one pass over the nodes gives every entry its costs.
 */
#include "util/analyze/table/table.h"

#include "util/analyze/select/thread-names.h"

#define NOT_YET (NO_ID - 1)

/*
 * A list of values is interned as its last value and the rest. Lists are numbered from 1, and 0 is
 * the empty list.
 */
struct value_list {
	u64 rest;
	struct sort_value value;
};

/* This remembers the entry of a place in the group where the place was last seen. */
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
	/* The remaining fields are for the column that is being filled. */
	struct table_column *column;
	u32 *place_of_frame;
	/* The function of a frame decides its place, whatever its line. */
	bool function_decides;
	VEC(struct place_visit) visits;
	/* A failure is noted here, because NO_ID already means that a frame is filtered out. */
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

static bool is_hidden_as_unnamed(const struct table_builder *builder, u32 frame)
{
	return builder->options->only_named &&
	       (profile__function_of(builder->profile, frame)->flags & FUNCTION_UNNAMED);
}

static bool is_shown(const struct table_builder *builder, u32 frame)
{
	return filter__has_function(builder->filter, builder->profile->frames.at[frame].function) &&
	       !is_hidden_as_unnamed(builder, frame);
}

static u32 find_place(struct table_builder *builder, u32 frame)
{
	struct sort_input subject = { .frame = frame, .position = frame };

	return is_shown(builder, frame) ? intern_values(builder, &subject, true) : NO_ID;
}

static inline u32 place_of(struct table_builder *builder, u32 frame)
{
	u32 *place = &builder->place_of_frame[frame];

	if (unlikely(*place == NOT_YET))
		*place = find_place(builder, frame);
	return *place;
}

/* A sample in a selected inlined function is shown too, on the line that has its self cost. */
static bool is_in_shown_code(const struct table_builder *builder, const struct forest *forest,
			     u32 node)
{
	u32 host = forest__host(forest, node);

	if (is_hidden_as_unnamed(builder, forest->nodes.at[host].frame))
		return false;
	while (node != host && !is_shown(builder, forest->nodes.at[node].frame))
		node = forest->nodes.at[node].parent;
	return is_shown(builder, forest->nodes.at[node].frame);
}

/* As in perf, self cost goes to the function that holds the code, at the innermost line. */
static u32 self_place_of(struct table_builder *builder, const struct forest *forest, u32 node)
{
	const struct forest_node *leaf = &forest->nodes.at[node];
	struct sort_input subject = { .frame = forest->nodes.at[forest__host(forest, node)].frame,
				      .position = leaf->frame };

	if (subject.frame != leaf->frame && !builder->function_decides)
		subject.position = forest->nodes.at[forest__position(forest, node)].frame;
	if (builder->profile->branch_view == BRANCH_PAIRS) {
		subject.from = forest->nodes.at[leaf->parent].frame;
		if (!is_shown(builder, subject.from) && !is_shown(builder, subject.frame))
			return NO_ID;
	} else if (subject.frame == leaf->frame ||
		   (builder->function_decides && place_of(builder, subject.frame) != NO_ID)) {
		return place_of(builder, subject.frame);
	} else if (!is_in_shown_code(builder, forest, node)) {
		return NO_ID;
	}
	return intern_values(builder, &subject, true);
}

static bool enter_group(struct table_builder *builder, u32 group, u32 place)
{
	struct report_entry entry = { group, place, NO_ID, NO_ID };
	u32 id = intern_by(&builder->table->entries, depth, &entry);

	if (id == NO_ID)
		return false;
	while (builder->visits.nr <= place)
		if (!vec__push(&builder->visits, (struct place_visit){ .group = NO_ID }))
			return false;
	if (!vec__pad(&builder->column->costs, id + 1))
		return false;
	builder->visits.at[place] = (struct place_visit){ group, id };
	return true;
}

static inline struct place_visit *visit_entry(struct table_builder *builder, u32 group, u32 place,
					      u32 depth)
{
	struct report_entry *entry;

	if (place == NO_ID)
		return NULL;
	if (unlikely(place >= builder->visits.nr || builder->visits.at[place].group != group) &&
	    !enter_group(builder, group, place)) {
		builder->out_of_memory = true;
		return NULL;
	}
	entry = &builder->table->entries.at[builder->visits.at[place].entry];
	entry->depth = MIN(entry->depth, depth);
	return &builder->visits.at[place];
}

static void count_activation(struct table_builder *builder, const struct forest *forest, u32 node,
			     u32 group, u32 depth)
{
	const struct forest_node *at = &forest->nodes.at[node];
	struct place_visit *visit =
		visit_entry(builder, group, place_of(builder, at->frame), depth);
	struct report_table *table = builder->table;

	if (!visit)
		return;
	if (node >= visit->counted_until) {
		cost__add(&builder->column->costs.at[visit->entry].children,
			  forest__total(forest, node));
		visit->counted_until = at->end;
	}
	if (forest == table->forest) {
		table->earlier_node[node] = table->entries.at[visit->entry].last_node;
		table->entries.at[visit->entry].last_node = node;
	}
}

static void count_self(struct table_builder *builder, const struct forest *forest, u32 node,
		       u32 group, u32 depth)
{
	struct place_visit *visit =
		visit_entry(builder, group, self_place_of(builder, forest, node), depth);
	struct cost self = forest__ending(forest, node);
	struct report_table *table = builder->table;

	if (!visit)
		return;
	cost__add(&builder->column->selected, self);
	cost__add(&builder->column->costs.at[visit->entry].self, self);
	if (function__is_in_kernel(
		    builder->profile,
		    profile__function_of(builder->profile, forest->nodes.at[node].frame)))
		builder->column->costs.at[visit->entry].in_kernel += self.value;
	if (node >= visit->counted_until)
		cost__add(&builder->column->costs.at[visit->entry].children, self);
	if (forest == table->forest) {
		table->earlier_leaf[forest->nodes.at[node].first_leaf] =
			table->entries.at[visit->entry].last_leaf;
		table->entries.at[visit->entry].last_leaf = node;
	}
}

static bool count_forest(struct table_builder *builder, const struct forest *forest)
{
	/* This holds the current node's ancestors from the root down, and is mostly untouched. */
	g_autofree u32 *path = calloc(forest->nodes.nr, sizeof(u32));
	u32 group = NO_ID, depth = 0;

	for (u32 i = 0; path && i < forest->nodes.nr; i++) {
		if (forest__is_root(forest, i)) {
			group++;
			path[depth = 0] = i;
			continue;
		}
		while (path[depth] != forest->nodes.at[i].parent)
			depth--;
		path[++depth] = i;
		if (builder->options->children)
			count_activation(builder, forest, i, group, depth);
		if (!cost__is_zero(forest__ending(forest, i)))
			count_self(builder, forest, i, group, depth);
	}
	return path;
}

/* Returns for each stack the innermost of its functions that matches @pattern, or NO_ID. */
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

static struct forest *make_forest(struct table_builder *builder)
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
	AUTO(forest) *forest = make_forest(builder);

	if (!forest || !for_trees)
		return forest && count_forest(builder, forest);
	table->earlier_node = calloc(forest->nodes.nr, sizeof(u32));
	table->earlier_leaf = calloc(forest->leaves.nr + 1, sizeof(u32));
	table->forest = g_steal_pointer(&forest);
	return table->earlier_node && table->earlier_leaf && count_forest(builder, table->forest);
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

static u32 *new_place_cache(u32 nr)
{
	u32 *places = calloc(nr, sizeof(u32));

	for (u32 i = 0; places && i < nr; i++)
		places[i] = NOT_YET;
	return places;
}

static bool function_decides_place(const struct sort_order *order)
{
	for (u32 i = 0; i < order->nr; i++)
		if ((order->at[i].traits & SORT_OF_FRAME) &&
		    !(order->at[i].traits & SORT_OF_FUNCTION))
			return false;
	return true;
}

/* Reading all frames in order is much faster than reading each as the forest reaches it. */
static bool find_places_by_function(struct table_builder *builder)
{
	const struct profile *profile = builder->profile;
	g_autofree u32 *places = new_place_cache(profile->functions.nr);

	for (u32 frame = 0; places && frame < profile->frames.nr; frame++) {
		u32 *place = &places[profile->frames.at[frame].function];

		if (*place == NOT_YET)
			*place = find_place(builder, frame);
		builder->place_of_frame[frame] = *place;
	}
	return places;
}

static bool start_column(struct table_builder *builder)
{
	builder->visits.nr = 0;
	builder->filter = filter__new(builder->profile, builder->options->selection, NULL);
	builder->place_of_frame = new_place_cache(builder->profile->frames.nr);
	builder->function_decides = function_decides_place(builder->options->order);
	return builder->filter && builder->place_of_frame &&
	       (!builder->function_decides || find_places_by_function(builder));
}

static void end_column(struct table_builder *builder)
{
	g_clear_pointer(&builder->filter, filter__free);
	g_clear_pointer(&builder->place_of_frame, free);
}

static bool fill_column(struct table_builder *builder, u32 metric, GError **err)
{
	const struct table_options *options = builder->options;
	struct profile *profile = builder->profile;
	bool by_function = sort_order__is_by_function(options->order);
	bool stacks = options->trees || options->parent || (options->children && !by_function);
	struct slice *slice = slice__new(profile, metric, options->selection,
					 SLICE_ANY_LEAF | (stacks ? SLICE_STACKS : 0), err);
	bool ok;

	builder->column->slice = slice;
	if (!slice)
		return false;
	ok = start_column(builder) &&
	     (by_function && slice->edges.nr ? fill_from_edges : fill_from_stacks)(builder);
	end_column(builder);
	return (ok && !builder->out_of_memory) || fail_memory(err);
}

static void fill_values(const struct table_builder *builder, const struct thread_names *names,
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
		fill_values(builder, names, i);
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
	struct table_column *columns = calloc(metrics.nr, sizeof(*columns));
	bool ok = columns || fail_memory(err);

	*table = (struct report_table){ profile, *options, columns, ok ? metrics.nr : 0 };
	for (u32 i = 0; ok && i < metrics.nr; i++) {
		builder.column = &table->columns[i];
		ok = fill_column(&builder, metrics.at[i], err);
	}
	ok = ok && (finish(&builder) || fail_memory(err));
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
	free(table->columns);
	intern__release(&table->entries);
	vec__release(&table->order);
	g_clear_pointer(&table->graph, cost_graph__free);
	free(table->values);
	g_clear_pointer(&table->forest, forest__free);
	free(table->earlier_node);
	free(table->earlier_leaf);
	g_free(table);
}

static void reverse(id_list *ids)
{
	for (u32 i = 0; i < ids->nr / 2; i++) {
		u32 first = ids->at[i];

		ids->at[i] = ids->at[ids->nr - 1 - i];
		ids->at[ids->nr - 1 - i] = first;
	}
}

static bool list_nodes(const struct report_table *table, u32 entry, id_list *activations,
		       id_list *leaves)
{
	const struct forest_node *nodes = table->forest->nodes.at;

	for (u32 node = table->entries.at[entry].last_node; node; node = table->earlier_node[node])
		if (!vec__push(activations, node))
			return false;
	for (u32 node = table->entries.at[entry].last_leaf; node;
	     node = table->earlier_leaf[nodes[node].first_leaf])
		if (!vec__push(leaves, node))
			return false;
	reverse(activations);
	reverse(leaves);
	return true;
}

struct call_tree *report_table__tree(const struct report_table *table, u32 entry,
				     const struct keys *keys, bool bottom_up, GError **err)
{
	id_list activations = {}, leaves = {};
	struct call_tree *tree = NULL;

	if (list_nodes(table, entry, &activations, &leaves) || fail_memory(err))
		tree = call_tree__new_for_entry(table->forest, keys, bottom_up,
						(struct id_range){ activations.at, activations.nr },
						(struct id_range){ leaves.at, leaves.nr }, err);
	vec__release(&activations);
	vec__release(&leaves);
	return tree;
}

// SPDX-License-Identifier: GPL-2.0-only
/* A report's table as JSON. A tree is a flat list in preorder, so depth costs a reader nothing. */
#include "util/analyze/graph/branch-counts.h"
#include "util/analyze/select/notes.h"
#include "util/base/json.h"
#include "util/ui/text.h"

struct converter {
	const struct table *table;
	const struct text_options *options;
	const struct keys *keys;
	u64 whole;
};

/* Takes @value. If it cannot be set, *@object is released and becomes NULL. */
static void set(json_t **object, const char *name, json_t *value)
{
	if (json_object_set_new(*object, name, value))
		g_clear_pointer(object, json_decref);
}

static json_t *cost_json(struct cost cost, u64 whole)
{
	return json_pack("{so so sf}", "period", json__count(cost.value), "samples",
			 json__count(cost.samples), "percent", percent_of(cost.value, whole));
}

static json_t *function_json(const struct profile *profile, u32 id)
{
	const struct function *function = &profile->functions.at[id];

	return json_pack("{so so sb}", "symbol", json__text(function->name), "dso",
			 json__text(profile->dsos.at[function->dso].name), "inlined",
			 !!(function->flags & FUNCTION_INLINED));
}

static json_t *branch_json(const struct call_tree *tree, u32 node)
{
	struct branch_counts counts = call_tree__branch_counts(tree, node);

	return json_pack(
		"{so so so so so so so}", "arrivals", json__count(counts.arrivals), "predicted",
		json__count(counts.predicted), "aborted", json__count(counts.aborted), "departures",
		json__count(counts.departures), "cycles", json__count(counts.cycles), "iterations",
		json__count(counts.iterations), "loop_cycles", json__count(counts.loop_cycles));
}

static json_t *node_json(const struct converter *converter, const struct call_tree *tree, u32 id)
{
	const struct profile *profile = converter->table->profile;
	const struct tree_node *node = &tree->nodes.at[id];
	const struct frame *frame = &profile->frames.at[node->frame];
	json_t *object = function_json(profile, frame->function);

	set(&object, "depth", json__count(node->depth - 1));
	set(&object, "total", cost_json(node->total, converter->whole));
	set(&object, "self", cost_json(node->self, converter->whole));
	if (converter->keys->kind == KEY_ADDRESS)
		set(&object, "address", json_sprintf("0x%" PRIx64, frame->address));
	if (converter->keys->kind != KEY_FUNCTION && frame->line) {
		set(&object, "file", json__text(frame->file));
		set(&object, "line", json__count(frame->line));
	}
	if (profile->branch_view == BRANCH_HISTORY)
		set(&object, "branches", branch_json(tree, id));
	return object;
}

static bool reaches_threshold(const struct converter *converter, struct cost cost)
{
	return percent_of(cost.value, converter->whole) >= converter->options->chains.threshold;
}

/* The node after @node in preorder, or TREE_ROOT at the end. */
static u32 next_node(const struct call_tree *tree, u32 node)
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

static json_t *tree_json(const struct converter *converter, u32 entry)
{
	AUTO(call_tree) *tree = table__tree(converter->table, entry, converter->keys,
					    converter->options->chains.bottom_up, NULL);
	json_t *nodes = tree ? json_array() : NULL;

	for (u32 node = TREE_ROOT; nodes && (node = next_node(tree, node)) != TREE_ROOT;) {
		if (reaches_threshold(converter, tree->nodes.at[node].total))
			json__append(&nodes, call_tree__expand(tree, node, NULL) ?
						     node_json(converter, tree, node) :
						     NULL);
	}
	return nodes;
}

static json_t *calls_json(const struct converter *converter, struct call_list calls, bool incoming)
{
	const struct call_graph *graph = converter->table->graph;
	json_t *list = json_array();

	for (u32 i = 0; i < calls.nr; i++) {
		const struct graph_call *call = &graph->calls.at[calls.at[i]];
		json_t *object;

		if (!reaches_threshold(converter, call->cost))
			continue;
		object = function_json(graph->profile, incoming ? call->caller : call->callee);
		set(&object, "total", cost_json(call->cost, converter->whole));
		if (graph->counted)
			set(&object, "calls", json__count(call->calls));
		json__append(&list, object);
	}
	return list;
}

static json_t *key_json(const struct table *table, u32 entry, u32 index)
{
	const struct sort_key *key = &table->options.order->at[index];
	const struct sort_value *value = &table__values(table, entry)[index];
	g_autoptr(GString) text = g_string_new(NULL);

	if (key->kind == SORT_PID || key->kind == SORT_TID || key->kind == SORT_CPU)
		return json_integer((s32)value->number);
	if (key->kind == SORT_TIME || key->kind == SORT_CYCLES)
		return json__count(value->number);
	sort_key__append(text, key, table->profile, value, SORT_PLAIN | SORT_FULL_PATHS);
	return json_string(text->str);
}

static json_t *keys_json(const struct table *table, u32 entry)
{
	json_t *object = json_object();

	for (u32 i = 0; i < table->options.order->nr; i++)
		set(&object, table->options.order->at[i].name, key_json(table, entry, i));
	return object;
}

static json_t *entry_json(const struct converter *converter, u32 entry)
{
	const struct table *table = converter->table;
	const struct call_graph *graph = table->graph;
	struct entry_cost cost = table__cost(table, 0, entry);
	u32 function = table->entries.at[entry].function;
	json_t *object = json_pack("{so so}", "keys", keys_json(table, entry), "self",
				   cost_json(cost.self, converter->whole));

	if (table->options.children)
		set(&object, "children", cost_json(cost.children, converter->whole));
	if (graph && graph->counted && function != NO_ID)
		set(&object, "calls", json__count(graph->nodes[function].calls));
	if (table->options.trees)
		set(&object, "tree", tree_json(converter, entry));
	if (graph && table->options.graph) {
		set(&object, "callers",
		    calls_json(converter, call_graph__callers(graph, function), true));
		set(&object, "callees",
		    calls_json(converter, call_graph__callees(graph, function), false));
	}
	return object;
}

static json_t *notes_json(const struct slice *slice)
{
	g_autoptr(GPtrArray) notes = slice__notes(slice);
	json_t *list = json_array();

	g_ptr_array_extend_and_steal(notes, slice__symbol_notes(slice));
	for (guint i = 0; i < notes->len; i++)
		json__append(&list, json_string(notes->pdata[i]));
	return list;
}

json_t *text__table_as_json(const struct table *table, const struct text_options *options,
			    GError **err)
{
	AUTO(keys) *keys = keys__new(table->profile, options->chains.key, NULL);
	const struct slice *slice = table->columns[0].slice;
	struct cost whole = text__whole(table, options, 0);
	struct converter converter = { table, options, keys, whole.value };
	json_t *entries = keys ? json_array() : NULL, *document;

	for (u32 i = 0; entries && i < table->order.nr; i++)
		if (text__reaches_limit(table, options, table->order.at[i]))
			json__append(&entries, entry_json(&converter, table->order.at[i]));
	document = json_pack("{so so so so sb so so}", "event", json__text(slice->metric->name),
			     "unit", json__text(slice->metric->unit), "period",
			     json__count(whole.value), "samples", json__count(whole.samples),
			     "estimated", slice->estimated, "notes", notes_json(slice), "entries",
			     entries);
	if (!document)
		fail_memory(err);
	return document;
}

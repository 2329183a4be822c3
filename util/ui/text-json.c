// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a report's table as JSON. A tree is a flat list in preorder, so that a reader needs no
 * deep recursion.
 */
#include "util/analyze/graph/branch-counts.h"
#include "util/analyze/select/notes.h"
#include "util/ui/text.h"

struct table_json {
	struct json_writer *json;
	const struct report_table *table;
	const struct text_options *options;
	const struct keys *keys;
	/* Percentages are of this cost. */
	u64 whole;
	GString *text;
};

static void write_cost(const struct table_json *writer, const char *name, struct cost cost)
{
	json__begin_object(writer->json, name);
	json__count(writer->json, "period", cost.value);
	json__count(writer->json, "samples", cost.samples);
	json__real(writer->json, "percent", percent_of(cost.value, writer->whole));
	json__end_object(writer->json);
}

static void write_function(const struct table_json *writer, u32 id)
{
	const struct profile *profile = writer->table->profile;
	const struct function *function = &profile->functions.at[id];

	json__text(writer->json, "symbol", function->name);
	json__text(writer->json, "dso", profile->dsos.at[function->dso].name);
	json__bool(writer->json, "inlined", function->flags & FUNCTION_INLINED);
}

static void write_branches(struct json_writer *json, struct branch_counts counts)
{
	json__begin_object(json, "branches");
	json__count(json, "arrivals", counts.arrivals);
	json__count(json, "predicted", counts.predicted);
	json__count(json, "aborted", counts.aborted);
	json__count(json, "departures", counts.departures);
	json__count(json, "cycles", counts.cycles);
	json__count(json, "iterations", counts.iterations);
	json__count(json, "loop_cycles", counts.loop_cycles);
	json__end_object(json);
}

static void write_node(const struct table_json *writer, const struct call_tree *tree, u32 id)
{
	const struct profile *profile = writer->table->profile;
	const struct tree_node *node = &tree->nodes.at[id];
	const struct frame *frame = &profile->frames.at[node->frame];
	struct json_writer *json = writer->json;

	json__begin_object(json, NULL);
	write_function(writer, frame->function);
	json__count(json, "depth", node->depth - 1);
	write_cost(writer, "total", node->total);
	write_cost(writer, "self", node->ending);
	if (writer->keys->kind == KEY_ADDRESS)
		json__address(json, "address", frame->address);
	if (writer->keys->kind != KEY_FUNCTION && frame->line) {
		json__text(json, "file", frame->file);
		json__count(json, "line", frame->line);
	}
	if (profile->branch_view == BRANCH_HISTORY)
		write_branches(json, call_tree__branch_counts(tree, id));
	json__end_object(json);
}

static bool reaches_threshold(const struct table_json *writer, struct cost cost)
{
	return percent_of(cost.value, writer->whole) >= writer->options->chains.threshold;
}

static bool write_nodes(const struct table_json *writer, u32 entry, GError **err)
{
	AUTO(call_tree) *tree = report_table__tree(writer->table, entry, writer->keys,
						   writer->options->chains.bottom_up, err);

	for (u32 node = TREE_ROOT; tree && (node = call_tree__next(tree, node)) != TREE_ROOT;) {
		if (!reaches_threshold(writer, tree->nodes.at[node].total))
			continue;
		write_node(writer, tree, node);
		if (!call_tree__expand(tree, node, err))
			return false;
	}
	return tree;
}

static bool write_tree(const struct table_json *writer, u32 entry, GError **err)
{
	json__begin_array(writer->json, "tree");
	if (reaches_threshold(writer, report_table__weight(writer->table, 0, entry)) &&
	    !write_nodes(writer, entry, err))
		return false;
	json__end_array(writer->json);
	return true;
}

static void write_calls(const struct table_json *writer, struct id_range calls, bool incoming)
{
	const struct cost_graph *graph = writer->table->graph;

	json__begin_array(writer->json, incoming ? "callers" : "callees");
	for (u32 i = 0; i < calls.nr; i++) {
		const struct graph_call *call = &graph->calls.at[calls.at[i]];

		if (!reaches_threshold(writer, call->cost))
			continue;
		json__begin_object(writer->json, NULL);
		write_function(writer, incoming ? call->caller : call->callee);
		write_cost(writer, "total", call->cost);
		if (graph->counted)
			json__count(writer->json, "calls", call->calls);
		json__end_object(writer->json);
	}
	json__end_array(writer->json);
}

static void write_key(const struct table_json *writer, const struct sort_key *key,
		      const struct sort_value *value)
{
	if (key->kind == SORT_PID || key->kind == SORT_TID || key->kind == SORT_CPU) {
		json__integer(writer->json, key->name, (s32)value->number);
	} else if (key->kind == SORT_TIME || key->kind == SORT_CYCLES) {
		json__count(writer->json, key->name, value->number);
	} else {
		sort_key__append(g_string_truncate(writer->text, 0), key, writer->table->profile,
				 value, SORT_PLAIN | SORT_FULL_PATHS);
		json__text(writer->json, key->name, writer->text->str);
	}
}

/* --sort may name a tracepoint's field twice, but an object has each member once. */
static bool repeats_key(const struct sort_order *order, u32 index)
{
	for (u32 i = 0; i < index; i++)
		if (!strcmp(order->at[i].name, order->at[index].name))
			return true;
	return false;
}

static void write_keys(const struct table_json *writer, u32 entry)
{
	const struct sort_order *order = writer->table->options.order;

	json__begin_object(writer->json, "keys");
	for (u32 i = 0; i < order->nr; i++)
		if (!repeats_key(order, i))
			write_key(writer, &order->at[i],
				  &report_table__values(writer->table, entry)[i]);
	json__end_object(writer->json);
}

static bool write_entry(const struct table_json *writer, u32 entry, GError **err)
{
	const struct report_table *table = writer->table;
	const struct cost_graph *graph = table->graph;
	struct entry_cost cost = report_table__cost(table, 0, entry);
	u32 function = table->entries.at[entry].function;

	json__begin_object(writer->json, NULL);
	write_keys(writer, entry);
	write_cost(writer, "self", cost.self);
	if (table->options.children)
		write_cost(writer, "children", cost.children);
	if (graph && graph->counted && function != NO_ID)
		json__count(writer->json, "calls", graph->nodes[function].calls);
	if (table->options.trees && !write_tree(writer, entry, err))
		return false;
	if (graph && table->options.graph) {
		write_calls(writer, cost_graph__callers(graph, function), true);
		write_calls(writer, cost_graph__callees(graph, function), false);
	}
	json__end_object(writer->json);
	return true;
}

static bool write_summary(struct json_writer *json, const struct report_table *table,
			  const struct text_options *options, GError **err)
{
	const struct slice *slice = table->columns[0].slice;
	struct cost whole = text__whole(table, options, 0);
	g_autoptr(GPtrArray) notes = slice__all_notes(slice, text__share_base(table, options), err);

	if (!notes)
		return false;
	json__text(json, "event", slice->metric->name);
	json__text(json, "unit", slice->metric->unit);
	json__count(json, "period", whole.value);
	json__count(json, "samples", whole.samples);
	json__bool(json, "estimated", slice->estimated);
	json__begin_array(json, "notes");
	for (guint i = 0; i < notes->len; i++)
		json__text(json, NULL, notes->pdata[i]);
	json__end_array(json);
	return true;
}

bool text__write_table_json(struct json_writer *json, const struct report_table *table,
			    const struct text_options *options, GError **err)
{
	AUTO(keys) *keys = keys__new(table->profile, options->chains.key, err);
	g_autoptr(GString) text = g_string_new(NULL);
	struct cost whole = text__whole(table, options, 0);
	const struct table_json writer = { json, table, options, keys, whole.value, text };

	json__begin_object(json, NULL);
	if (!keys || !write_summary(json, table, options, err))
		return false;
	json__begin_array(json, "entries");
	for (u32 i = 0; i < table->order.nr && !ferror(json->out); i++)
		if (text__reaches_limit(table, options, table->order.at[i]) &&
		    !write_entry(&writer, table->order.at[i], err))
			return false;
	json__end_array(json);
	json__end_object(json);
	return true;
}

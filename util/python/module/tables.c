// SPDX-License-Identifier: GPL-2.0-only
/* Defines the methods of Profile that return lists of costs. */
#include "util/python/module/module.h"

#include "util/analyze/graph/cost-graph.h"
#include "util/analyze/diff/diff.h"
#include "util/analyze/table/line-costs.h"

static bool parse_event(PyObject *args, PyObject *kwargs, const char **event)
{
	*event = NULL;
	return PyArg_ParseTupleAndKeywords(args, kwargs, "|z", (char *[]){ "event", NULL }, event);
}

static struct cost_graph *graph_of(struct python_profile *self, const char *event)
{
	AUTO(slice) *slice = python_profile__slice(self, event, 0);
	g_autoptr(GError) err = NULL;
	struct cost_graph *graph = slice ? cost_graph__new(slice, KEY_FUNCTION, &err) : NULL;

	if (err)
		module__raise(module__of(self), err);
	return graph;
}

static PyObject *make_function_cost(struct python_profile *self, const struct cost_graph *graph,
				    u32 id)
{
	const struct graph_node *node = &graph->nodes[id];
	PyObject *function = python_profile__function(self, id);

	if (!function)
		return NULL;
	return module__tuple(module__of(self), CLASS_FUNCTION_COST, "NKKKKK", function,
			     node->self.value, node->inclusive.value, node->self.samples,
			     node->inclusive.samples, node->calls);
}

PyObject *python_profile__functions(struct python_profile *self, PyObject *args, PyObject *kwargs)
{
	const char *event;
	AUTO(cost_graph) *graph = parse_event(args, kwargs, &event) ? graph_of(self, event) : NULL;
	g_autoptr(PyObject) costs = graph ? PyList_New(0) : NULL;

	for (u32 i = 0; costs && i < graph->order.nr; i++)
		if (!python__append(costs, make_function_cost(self, graph, graph->order.at[i])))
			return NULL;
	return g_steal_pointer(&costs);
}

static PyObject *make_line_cost(struct python_profile *self, const struct function_line *line)
{
	PyObject *function = python_profile__function(self, line->function);

	if (!function)
		return NULL;
	return module__tuple(module__of(self), CLASS_LINE_COST, "NO&IKKKK", function, python__text,
			     line->file, line->line, line->self.value, line->inclusive.value,
			     line->self.samples, line->inclusive.samples);
}

PyObject *python_profile__lines(struct python_profile *self, PyObject *args, PyObject *kwargs)
{
	const char *event;
	AUTO(slice) *slice =
		parse_event(args, kwargs, &event) ? python_profile__slice(self, event, 0) : NULL;
	g_autoptr(GError) err = NULL;
	AUTO(line_costs) *costs = slice ? line_costs__new(slice, &err) : NULL;
	g_autoptr(PyObject) lines = costs ? PyList_New(0) : NULL;

	if (err)
		return module__raise(module__of(self), err);
	for (u32 i = 0; lines && i < costs->lines.nr; i++)
		if (!python__append(lines, make_line_cost(self, &costs->lines.at[i])))
			return NULL;
	return g_steal_pointer(&lines);
}

static PyObject *make_call(struct python_profile *self, const struct graph_call *call)
{
	g_autoptr(PyObject) caller = python_profile__function(self, call->caller);
	g_autoptr(PyObject) callee = caller ? python_profile__function(self, call->callee) : NULL;

	return callee ? module__tuple(module__of(self), CLASS_CALL, "OOKKK", caller, callee,
				      call->cost.value, call->cost.samples, call->calls) :
			NULL;
}

static PyObject *list_calls(struct python_profile *self, PyObject *args, PyObject *kwargs,
			    struct id_range (*neighbours)(const struct cost_graph *, u32))
{
	AUTO(cost_graph) *graph = NULL;
	g_autoptr(PyObject) calls = NULL;
	const char *event = NULL;
	struct id_range list;
	PyObject *function;
	u32 id;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|z",
					 (char *[]){ "function", "event", NULL }, &function,
					 &event) ||
	    (id = python_profile__find_function(self, function)) == NO_ID)
		return NULL;
	graph = graph_of(self, event);
	if (!graph)
		return NULL;
	list = neighbours(graph, id);
	calls = PyList_New(0);
	for (u32 i = 0; calls && i < list.nr; i++)
		if (!python__append(calls, make_call(self, &graph->calls.at[list.at[i]])))
			return NULL;
	return g_steal_pointer(&calls);
}

PyObject *python_profile__callers(struct python_profile *self, PyObject *args, PyObject *kwargs)
{
	return list_calls(self, args, kwargs, cost_graph__callers);
}

PyObject *python_profile__callees(struct python_profile *self, PyObject *args, PyObject *kwargs)
{
	return list_calls(self, args, kwargs, cost_graph__callees);
}

static int compare_stacks(const struct profile *profile, u32 a, u32 b)
{
	const struct stack *stacks = profile->stacks.at;

	while (a && b && a != b && stacks[a].frame == stacks[b].frame) {
		a = stacks[a].parent;
		b = stacks[b].parent;
	}
	return a && b ? frame__compare(profile, stacks[a].frame, stacks[b].frame) : COMPARE(a, b);
}

static int compare_rows(const void *first, const void *second, void *profile)
{
	const struct slice_row *a = first, *b = second;

	return FIRST_DIFFERENCE(cost__compare(a->cost, b->cost),
				context__compare(profile, a->context, b->context),
				compare_stacks(profile, a->stack, b->stack));
}

static PyObject *make_stack(struct python_profile *self, const struct slice_row *row)
{
	struct context context = self->profile->contexts.at[row->context];
	PyObject *frames = python_profile__stack(self, row->stack);

	return frames ? module__tuple(module__of(self), CLASS_STACK, "NO&iiKK", frames,
				      python__text, context.comm, context.pid, context.tid,
				      row->cost.value, row->cost.samples) :
			NULL;
}

PyObject *python_profile__stacks(struct python_profile *self, PyObject *args, PyObject *kwargs)
{
	const char *event;
	AUTO(slice) *slice = parse_event(args, kwargs, &event) ?
				     python_profile__slice(self, event, SLICE_STACKS) :
				     NULL;
	g_autoptr(PyObject) stacks = slice ? PyList_New(0) : NULL;

	if (!stacks)
		return NULL;
	vec__sort(&slice->rows, compare_rows, self->profile);
	vec__for_each(row, &slice->rows)
		if (!python__append(stacks, make_stack(self, row)))
			return NULL;
	return g_steal_pointer(&stacks);
}

static PyObject *make_change(struct module *module, const struct diff_entry *entry, bool inclusive)
{
	const struct diff_cost *cost = inclusive ? &entry->inclusive : &entry->self;

	return module__tuple(module, CLASS_CHANGE, "O&O&KKdN", python__text, entry->name,
			     python__text, entry->object, cost->sides[DIFF_BEFORE].value,
			     cost->sides[DIFF_AFTER].value, cost->change,
			     PyBool_FromLong(cost->noise));
}

PyObject *python_profile__diff(struct python_profile *self, PyObject *args, PyObject *kwargs)
{
	struct diff_options options = {};
	int inclusive = false, shares = false;
	g_autoptr(PyObject) changes = NULL;
	g_autoptr(GError) err = NULL;
	struct python_profile *after;
	AUTO(diff) *diff = NULL;

	if (!PyArg_ParseTupleAndKeywords(
		    args, kwargs, "O!|z$pp",
		    (char *[]){ "after", "event", "inclusive", "shares", NULL }, Py_TYPE(self),
		    &after, &options.event, &inclusive, &shares))
		return NULL;
	options.by_inclusive = inclusive;
	options.shares = shares;
	diff = diff__new(self->profile, after->profile, &options, &err);
	if (!diff)
		return module__raise(module__of(self), err);
	changes = PyList_New(0);
	vec__for_each(entry, &diff->entries)
		if (!changes ||
		    !python__append(changes, make_change(module__of(self), entry, inclusive)))
			return NULL;
	return g_steal_pointer(&changes);
}

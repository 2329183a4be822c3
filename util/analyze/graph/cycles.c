// SPDX-License-Identifier: GPL-2.0-only
/* Finds cycles by Tarjan's algorithm. It does not recurse, because the input decides the depth. */
#include "util/analyze/graph/cycles.h"

struct search_vertex {
	/* Vertices are numbered from 1 in the order in which they are found. */
	u32 number;
	u32 lowest;
	u32 next_call;
	u32 caller;
	/* This is the next vertex down in the stack of those that have no component yet. */
	u32 waits_on;
};

struct component_search {
	const struct cost_graph *graph;
	struct search_vertex *vertices;
	u32 *components;
	u32 discovered;
	u32 waiting;
};

static u32 enter(struct component_search *search, u32 function, u32 caller)
{
	search->discovered++;
	search->vertices[function] = (struct search_vertex){ .number = search->discovered,
							     .lowest = search->discovered,
							     .caller = caller,
							     .waits_on = search->waiting };
	search->components[function] = NO_ID;
	search->waiting = function;
	return function;
}

static u32 leave(struct component_search *search, u32 function)
{
	const struct search_vertex *vertex = &search->vertices[function];

	if (vertex->lowest != vertex->number) {
		struct search_vertex *caller = &search->vertices[vertex->caller];

		caller->lowest = MIN(caller->lowest, vertex->lowest);
		return vertex->caller;
	}
	while (search->waiting != vertex->waits_on) {
		search->components[search->waiting] = function;
		search->waiting = search->vertices[search->waiting].waits_on;
	}
	return vertex->caller;
}

/* Makes one move from @function, and returns the function that the search is then at. */
static u32 advance(struct component_search *search, u32 function)
{
	struct id_range calls = cost_graph__callees(search->graph, function);
	struct search_vertex *vertex = &search->vertices[function];
	u32 callee;

	if (vertex->next_call == calls.nr)
		return leave(search, function);
	callee = search->graph->calls.at[calls.at[vertex->next_call++]].callee;
	if (!search->vertices[callee].number)
		return enter(search, callee, function);
	if (search->components[callee] == NO_ID)
		vertex->lowest = MIN(vertex->lowest, search->vertices[callee].number);
	return function;
}

u32 *cost_graph__components(const struct cost_graph *graph)
{
	g_autofree struct search_vertex *vertices = calloc(graph->keys->nr, sizeof(*vertices));
	g_autofree u32 *components = calloc(graph->keys->nr, sizeof(u32));
	struct component_search search = { graph, vertices, components, .waiting = NO_ID };

	if (!vertices || !components)
		return NULL;
	for (u32 start = 0; start < graph->keys->nr; start++) {
		if (vertices[start].number)
			continue;
		for (u32 at = enter(&search, start, NO_ID); at != NO_ID;)
			at = advance(&search, at);
	}
	return g_steal_pointer(&components);
}

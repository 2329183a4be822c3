// SPDX-License-Identifier: GPL-2.0-only
/* Shows one function, with its callers above it and its callees below. */
#include "util/ui/tui/screen.h"

#define CALLS_WIDTH 12

struct calls_screen {
	struct screen screen;
	u32 function;
	struct id_range callers;
	struct id_range callees;
};

static bool load_calls(struct screen *screen, GError **err)
{
	struct calls_screen *calls = (struct calls_screen *)screen;
	s64 place = screen->is_carried ? (s64)screen->cursor - calls->callers.nr : 0;

	calls->callers = cost_graph__callers(screen->tui->graph, calls->function);
	calls->callees = cost_graph__callees(screen->tui->graph, calls->function);
	screen->nr_lines = calls->callers.nr + 1 + calls->callees.nr;
	screen->cursor = MAX(calls->callers.nr + place, 0);
	return true;
}

/* The costliest calls are nearest to the function. Returns NULL for the function's own line. */
static const struct graph_call *call_at(const struct calls_screen *calls, u32 index)
{
	const struct graph_call *all = calls->screen.tui->graph->calls.at;
	u32 middle = calls->callers.nr;

	if (index == middle)
		return NULL;
	return &all[index < middle ? calls->callers.at[middle - 1 - index] :
				     calls->callees.at[index - middle - 1]];
}

static u32 function_at(const struct calls_screen *calls, u32 index)
{
	const struct graph_call *call = call_at(calls, index);

	if (!call)
		return calls->function;
	return index < calls->callers.nr ? call->caller : call->callee;
}

static u32 calls_function(struct screen *screen)
{
	return function_at((struct calls_screen *)screen, screen->cursor);
}

static void calls_heading(struct screen *screen, GString *out)
{
	tui__append_heading(screen->tui, out, "Cost", "Share");
	if (screen->tui->graph->counted)
		g_string_append_printf(out, "%*s ", CALLS_WIDTH, "Calls");
	tui__append_object(screen->tui, out, NO_ID);
	g_string_append(out, "Callers and callees");
}

static enum style calls_line(struct screen *screen, u32 index, GString *out)
{
	const struct calls_screen *calls = (struct calls_screen *)screen;
	const struct tui *tui = screen->tui;
	const struct graph_node *node = &tui->graph->nodes[calls->function];
	const struct graph_call *call = call_at(calls, index);
	u64 cost = call ? call->cost.value : node->inclusive.value;

	tui__append_cost(tui, out, cost, tui__whole(tui));
	g_string_append_printf(out, "%8.2f%% ", percent_of(cost, node->inclusive.value));
	if (tui->graph->counted)
		g_string_append_printf(out, "%*" PRIu64 " ", CALLS_WIDTH,
				       call ? call->calls : node->calls);
	tui__append_object(tui, out, function_at(calls, index));
	if (call)
		g_string_append(out, index < calls->callers.nr ? "  from " : "    to ");
	function__append_name(out, tui->profile, function_at(calls, index));
	return call ? style_of_percent(tui__percent(tui, cost)) : STYLE_HEADING;
}

static bool calls_key(struct screen *screen, int key)
{
	struct calls_screen *calls = (struct calls_screen *)screen;

	if (key != PRESS_ENTER || !call_at(calls, screen->cursor))
		return false;
	tui__show_calls(screen->tui, calls_function(screen));
	return true;
}

static void carry_calls(struct screen *screen, const struct profile *old)
{
	struct calls_screen *calls = (struct calls_screen *)screen;

	calls->function = tui__carry_function(screen->tui, old, calls->function);
}

static const struct screen_type calls_screen = {
	.hints = "? help  Enter go to function  a annotate  m menu  q back",
	.load = load_calls,
	.heading = calls_heading,
	.line = calls_line,
	.function = calls_function,
	.key = calls_key,
	.carry = carry_calls,
};

void tui__show_calls(struct tui *tui, u32 function)
{
	struct calls_screen *calls = tui__push(tui, &calls_screen, sizeof(*calls));

	calls->function = function;
}

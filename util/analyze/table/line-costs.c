// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/table/line-costs.h"

#include "util/analyze/graph/cost-graph.h"

static bool add_inclusive_costs(struct line_costs *costs, const struct cost_graph *graph)
{
	vec__for_each(key, &graph->order) {
		const struct frame *frame = &graph->profile->frames.at[graph->keys->frames[*key]];
		struct function_line line = { frame->file, frame->line, frame->function,
					      .inclusive = graph->nodes[*key].inclusive,
					      .in_own_frame = true };

		if (intern_by(&costs->lines, self, &line) == NO_ID)
			return false;
	}
	return true;
}

static bool stack_has_line(const struct profile *profile, u32 stack,
			   const struct function_line *line)
{
	for (; line->in_own_frame && stack; stack = profile->stacks.at[stack].parent) {
		const struct frame *frame = &profile->frames.at[profile->stacks.at[stack].frame];

		if (frame->function == line->function && frame->line == line->line &&
		    frame->file == line->file)
			return true;
	}
	return false;
}

static bool add_self_costs(struct line_costs *costs, const struct slice *slice)
{
	const struct profile *profile = slice->profile;

	vec__for_each(row, &slice->rows) {
		const struct frame *leaf =
			&profile->frames.at[stack__position(profile, row->stack)];
		u32 host = profile->stacks.at[stack__host(profile, row->stack)].frame;
		struct function_line key = { leaf->file, leaf->line,
					     profile->frames.at[host].function };
		u32 id = intern_by(&costs->lines, self, &key);

		if (id == NO_ID)
			return false;
		cost__add(&costs->lines.at[id].self, row->cost);
		if (!stack_has_line(profile, row->stack, &costs->lines.at[id]))
			cost__add(&costs->lines.at[id].inclusive, row->cost);
	}
	return true;
}

static int compare_lines(const void *left, const void *right, void *profile)
{
	const struct function_line *a = left, *b = right;

	return FIRST_DIFFERENCE(cost__compare(a->inclusive, b->inclusive),
				cost__compare(a->self, b->self),
				function__compare(profile, a->function, b->function),
				pooled__compare(a->file, b->file), COMPARE(a->line, b->line));
}

struct line_costs *line_costs__new(const struct slice *slice, GError **err)
{
	AUTO(cost_graph) *graph = cost_graph__new(slice, KEY_FUNCTION_LINE, err);
	AUTO(line_costs) *costs = g_new0(struct line_costs, 1);

	if (!graph)
		return NULL;
	if (!add_inclusive_costs(costs, graph) || !add_self_costs(costs, slice)) {
		fail_memory(err);
		return NULL;
	}
	vec__sort(&costs->lines, compare_lines, (void *)slice->profile);
	return g_steal_pointer(&costs);
}

void line_costs__free(struct line_costs *costs)
{
	intern__release(&costs->lines);
	g_free(costs);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/graph/cost-graph.h"
#include "util/analyze/coverage/executions.h"
#include "util/analyze/select/notes.h"
#include "util/analyze/table/query-names.h"

#define COLUMNS(name, ...) static const char *const name[] = { __VA_ARGS__, NULL }
#define ADD_ROW(run, ...) add_row(run, (const struct query_cell[]){ __VA_ARGS__ })

struct query_run {
	const struct query *query;
	struct profile *profile;
	struct query_target subject;
	struct query_answer *answer;
	bool out_of_memory;
};

static void add_row(struct query_run *run, const struct query_cell *cells)
{
	for (size_t i = 0; run->answer->columns[i]; i++)
		run->out_of_memory |= !vec__push(&run->answer->cells, cells[i]);
}

static struct query_cell text_cell(const char *text)
{
	return (struct query_cell){ *text ? CELL_TEXT : CELL_UNKNOWN, .text = text };
}

static struct query_cell count_if(bool known, u64 count)
{
	return (struct query_cell){ known ? CELL_COUNT : CELL_UNKNOWN, .number = count };
}

static struct query_cell count_cell(u64 count)
{
	return count_if(true, count);
}

static struct query_cell address_cell(u64 address)
{
	return (struct query_cell){ address ? CELL_ADDRESS : CELL_UNKNOWN, .number = address };
}

static struct query_cell function_cell(u32 function)
{
	return (struct query_cell){ CELL_FUNCTION, .number = function };
}

static struct query_cell object_of(const struct profile *profile, u32 function)
{
	u32 dso = profile->functions.at[function].dso;

	return text_cell(dso == UNKNOWN_ID ? "" : profile->dsos.at[dso].path);
}

struct path_cost {
	const char *path;

	u64 self;
};

static int compare_path_costs(const void *left, const void *right, void *unused)
{
	const struct path_cost *a = left, *b = right;

	return COMPARE(b->self, a->self) ?: strcmp(a->path, b->path);
}

static bool list_paths(struct query_run *run, const struct slice *slice, GError **err)
{
	COLUMNS(objects, "object", "self");
	COLUMNS(files, "file", "self");
	enum query_subject kind = run->query->subject;
	INTERN(struct path_cost) costs = {};
	u32 id = 0;

	for (u32 i = 0; id != NO_ID && i < slice->rows.nr; i++) {
		u32 frame = stack__position(run->profile, slice->rows.at[i].stack);

		id = intern_by(&costs, self,
			       &(struct path_cost){ frame__path(run->profile, frame, kind) });
		if (id != NO_ID)
			costs.at[id].self += slice->rows.at[i].cost.value;
	}
	vec__sort(&costs, compare_path_costs, NULL);
	run->answer->columns = kind == QUERY_OBJECT ? objects : files;
	vec__for_each(cost, &costs)
		ADD_ROW(run, text_cell(cost->path), count_cell(cost->self));
	intern__release(&costs);
	return id != NO_ID || fail_memory(err);
}

static bool list_functions(struct query_run *run, const struct slice *slice, GError **err)
{
	COLUMNS(columns, "function", "self", "inclusive", "calls", "file", "object");
	AUTO(cost_graph) *graph = cost_graph__new(slice, KEY_FUNCTION, err);
	const struct profile *profile = run->profile;

	if (!graph)
		return false;
	run->answer->columns = columns;
	vec__for_each(id, &graph->order) {
		const struct graph_node *node = &graph->nodes[*id];

		ADD_ROW(run, function_cell(*id), count_cell(node->self.value),
			count_cell(node->inclusive.value), count_if(graph->counted, node->calls),
			text_cell(profile->functions.at[*id].file), object_of(profile, *id));
	}
	return true;
}

static bool function_cost(struct query_run *run, const struct slice *slice, GError **err)
{
	AUTO(cost_graph) *graph = cost_graph__new(slice, KEY_FUNCTION, err);

	if (graph)
		ADD_ROW(run, text_cell(slice->metric->name),
			count_cell(graph->nodes[run->subject.function].self.value),
			count_cell(graph->nodes[run->subject.function].inclusive.value),
			count_cell(slice->total.value));
	return graph;
}

/*
 * The inclusive cost needs stacks, because edges do not tell how often a stack leaves an object or
 * a file and returns to it.
 */
static bool path_cost(struct query_run *run, const struct slice *slice, GError **err)
{
	const struct profile *profile = run->profile;
	const struct stack *stacks = profile->stacks.at;
	g_autofree bool *inside = g_try_new0(bool, profile->stacks.nr);
	const struct query_target *subject = &run->subject;
	u64 self = 0, inclusive = 0;

	if (!inside)
		return fail_memory(err);
	for (u32 id = 1; id < profile->stacks.nr; id++)
		inside[id] = inside[stacks[id].parent] ||
			     frame__path(profile, stacks[id].frame, subject->kind) == subject->path;
	vec__for_each(row, &slice->rows) {
		u32 frame = stack__position(profile, row->stack);

		if (frame__path(profile, frame, subject->kind) == subject->path)
			self += row->cost.value;
		if (inside[row->stack])
			inclusive += row->cost.value;
	}
	ADD_ROW(run, text_cell(slice->metric->name), count_cell(self),
		count_if(profile->has_stacks, inclusive), count_cell(slice->total.value));
	return true;
}

static bool answer_cost(struct query_run *run, const struct slice *slice, GError **err)
{
	COLUMNS(columns, "event", "self", "inclusive", "total");

	run->answer->columns = columns;
	return (run->subject.kind == QUERY_FUNCTION ? function_cost : path_cost)(run, slice, err);
}

/*
 * Valgrind calls a deeper level of a recursion f'2, and calls f'g the function f when g called it.
 */
static bool is_level_of(const struct profile *profile, u32 level, u32 function)
{
	const struct function *a = &profile->functions.at[level];
	const struct function *b = &profile->functions.at[function];

	return level == function ||
	       (a->dso == b->dso && a->file == b->file && g_str_has_prefix(a->name, b->name) &&
		a->name[strlen(b->name)] == '\'');
}

static void add_callers(struct query_run *run, const struct cost_graph *graph, u32 function)
{
	struct id_range callers = cost_graph__callers(graph, function);
	const struct profile *profile = run->profile;

	for (u32 i = 0; i < callers.nr; i++) {
		const struct graph_call *call = &graph->calls.at[callers.at[i]];
		const struct frame *site = &profile->frames.at[call->site];

		ADD_ROW(run, function_cell(site->function), count_if(graph->counted, call->calls),
			count_cell(call->cost.value), text_cell(site->file),
			count_if(site->line, site->line), object_of(profile, site->function));
	}
}

static bool answer_calls(struct query_run *run, const struct slice *slice, GError **err)
{
	COLUMNS(columns, "caller", "calls", "cost", "file", "line", "object");
	AUTO(cost_graph) *graph = cost_graph__new(slice, KEY_FUNCTION_LINE, err);
	const struct profile *profile = run->profile;
	AUTO(cost_graph) *functions = graph ? cost_graph__new(slice, KEY_FUNCTION, err) : NULL;

	if (!functions)
		return false;
	run->answer->columns = columns;
	vec__for_each(id, &functions->order)
		if (is_level_of(profile, *id, run->subject.function))
			add_callers(run, graph, *id);
	return true;
}

struct line_cost {
	u64 line;

	u64 self;
	/*
	 * The first cost is in outermost activations. The second is in those that Valgrind calls
	 * f'2, which lie inside the first.
	 */
	u64 inclusive[2];
};

typedef INTERN(struct line_cost) line_table;

static int compare_lines(const void *a, const void *b, void *unused)
{
	return COMPARE(((const struct line_cost *)a)->line, ((const struct line_cost *)b)->line);
}

static bool is_deeper_level(const char *name)
{
	const char *mark = strchr(name, '\'');

	return mark && g_ascii_isdigit(mark[1]);
}

static bool add_line(const struct query_run *run, const struct cost_graph *graph, u32 key,
		     line_table *lines)
{
	const struct frame *frame = &run->profile->frames.at[graph->keys->frames[key]];
	bool deeper = is_deeper_level(run->profile->functions.at[frame->function].name);
	u64 *inclusive;
	u32 id;

	if (frame->file != run->subject.path || !frame->line || !graph->nodes[key].inclusive.value)
		return true;
	id = intern_by(lines, self, &(struct line_cost){ frame->line });
	if (id == NO_ID)
		return false;
	inclusive = &lines->at[id].inclusive[deeper];
	*inclusive += MIN(graph->nodes[key].inclusive.value, graph->total.value - *inclusive);
	lines->at[id].self += graph->nodes[key].innermost.value;
	return true;
}

static bool answer_lines(struct query_run *run, const struct slice *slice, GError **err)
{
	COLUMNS(columns, "line", "self", "inclusive");
	AUTO(cost_graph) *graph =
		cost_graph__new(slice, slice->edges.nr ? KEY_FUNCTION_LINE : KEY_SRCLINE, err);
	line_table lines = {};
	bool ok = true;

	if (!graph)
		return false;
	vec__for_each(key, &graph->order)
		ok = ok && add_line(run, graph, *key, &lines);
	vec__sort(&lines, compare_lines, NULL);
	run->answer->columns = columns;
	vec__for_each(line, &lines) {
		u64 inclusive = MAX(line->inclusive[0], line->inclusive[1]);

		ADD_ROW(run, count_cell(line->line), count_cell(line->self),
			count_cell(MAX(inclusive, line->self)));
	}
	intern__release(&lines);
	return ok || fail_memory(err);
}

/* This adds up one jump over all threads, parts and levels of recursion. */
struct jump_total {
	u64 address;
	u64 target_address;
	const char *target_file;
	u32 line;
	u32 target_line;
	u32 dso;
	u32 conditional;

	u64 executed;
	u64 taken;
	u32 function;
};

typedef INTERN(struct jump_total) branch_table;

static int compare_branches(const void *left, const void *right, void *profile)
{
	const struct jump_total *a = left, *b = right;

	return FIRST_DIFFERENCE(
		COMPARE(a->line, b->line), dso__compare(profile, a->dso, b->dso),
		COMPARE(a->address, b->address), COMPARE(a->target_address, b->target_address),
		strcmp(a->target_file, b->target_file), COMPARE(a->target_line, b->target_line),
		COMPARE(a->conditional, b->conditional));
}

static bool add_branch(const struct profile *profile, const struct jump *jump,
		       branch_table *branches)
{
	const struct frame *from = &profile->frames.at[jump->from],
			   *to = &profile->frames.at[jump->to];
	struct jump_total branch = { from->address,	to->address,
				     to->file,		from->line,
				     to->line,		profile->functions.at[from->function].dso,
				     jump->conditional, .function = from->function };
	u32 id = intern_by(branches, executed, &branch);

	if (id == NO_ID)
		return false;
	branches->at[id].executed += jump->executed;
	branches->at[id].taken += jump->taken;
	return true;
}

/*
 * Valgrind does not count a jump's executions in basic blocks where it was never taken, so the
 * count of the instruction itself can be greater.
 */
static void add_branch_row(struct query_run *run, const struct jump_total *branch,
			   const struct executions *executions)
{
	u64 fetches = executions__at(executions, branch->dso, branch->address).fetches;

	ADD_ROW(run, count_if(branch->line, branch->line),
		text_cell(branch->conditional ? "conditional" : "unconditional"),
		count_cell(branch->conditional ? MAX(branch->executed, fetches) : branch->executed),
		count_cell(branch->taken), address_cell(branch->address),
		count_if(branch->target_line, branch->target_line),
		address_cell(branch->target_address), text_cell(branch->target_file),
		object_of(run->profile, branch->function));
}

static bool answer_jumps(struct query_run *run, const struct slice *slice, GError **err)
{
	COLUMNS(columns, "line", "kind", "executed", "taken", "address", "target_line",
		"target_address", "target_file", "object");
	struct profile *profile = run->profile;
	AUTO(filter) *filter = filter__new(profile, run->query->selection, err);
	AUTO(executions) *executions = filter ? executions__new(profile, filter, err) : NULL;
	branch_table branches = {};
	bool ok = true;

	if (!executions)
		return false;
	if (!profile->jumps.nr)
		return fail(err, "the profile has no jumps; they come from valgrind "
				 "--collect-jumps=yes, or from branch stacks");
	vec__for_each(jump, &profile->jumps)
		if (profile->frames.at[jump->from].file == run->subject.path &&
		    filter__has_jump(filter, jump))
			ok = ok && add_branch(profile, jump, &branches);
	vec__sort(&branches, compare_branches, profile);
	run->answer->columns = columns;
	vec__for_each(branch, &branches)
		add_branch_row(run, branch, executions);
	intern__release(&branches);
	return ok || fail_memory(err);
}

static bool answer_list(struct query_run *run, const struct slice *slice, GError **err)
{
	return (run->query->subject == QUERY_FUNCTION ? list_functions : list_paths)(run, slice,
										     err);
}

static bool answer_for_metric(struct query_run *run, u32 metric, GError **err)
{
	static bool (*const answerers[])(struct query_run *, const struct slice *, GError **) = {
		[QUERY_LIST] = answer_list,   [QUERY_COST] = answer_cost,
		[QUERY_CALLS] = answer_calls, [QUERY_LINES] = answer_lines,
		[QUERY_JUMPS] = answer_jumps,
	};
	AUTO(slice) *slice = slice__new(run->profile, metric, run->query->selection, 0, err);
	g_autoptr(GPtrArray) notes = slice ? slice__notes(slice) : NULL;

	for (u32 i = 0; notes && i < notes->len; i++)
		diag__warn(run->query->diag, "%s", (const char *)notes->pdata[i]);
	return slice && answerers[run->query->verb](run, slice, err);
}

static bool ask(struct query_run *run, GError **err)
{
	const struct query *query = run->query;
	u32 first = profile__find_metric(run->profile, query->event, err), last = first;

	if (first == NO_ID ||
	    (query->verb != QUERY_LIST &&
	     !query_target__find(&run->subject, run->profile, query->subject, query->name, err)))
		return false;
	if (query->verb == QUERY_COST && !query->event) {
		first = 0;
		last = run->profile->metrics.nr - 1;
	}
	for (u32 metric = first; metric <= last; metric++)
		if (!answer_for_metric(run, metric, err))
			return false;
	return !run->out_of_memory || fail_memory(err);
}

struct query_answer *query__answer(const struct query *query, struct profile *profile, GError **err)
{
	AUTO(query_answer) *answer = g_new0(struct query_answer, 1);
	struct query_run run = { .query = query, .profile = profile, .answer = answer };

	answer->profile = profile;
	return ask(&run, err) ? g_steal_pointer(&answer) : NULL;
}

void query_answer__free(struct query_answer *answer)
{
	vec__release(&answer->cells);
	g_free(answer);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/graph/call-graph.h"
#include "util/analyze/coverage/executions.h"
#include "util/analyze/select/notes.h"
#include "util/analyze/table/query-names.h"

#define COLUMNS(name, ...) static const char *const name[] = { __VA_ARGS__, NULL }
#define ADD_ROW(asker, ...) add_row((asker)->answer, (json_t *[]){ __VA_ARGS__ })

struct asker {
	const struct query *query;
	struct profile *profile;
	struct subject subject;
	struct answer *answer;
};

/* Takes @values, one for each column. */
static void add_row(struct answer *answer, json_t **values)
{
	json_t *row = json_object();
	bool ok = true;

	for (size_t i = 0; answer->columns[i]; i++)
		ok &= !json_object_set_new(row, answer->columns[i], values[i]);
	if (!ok)
		g_clear_pointer(&row, json_decref);
	json__append(&answer->rows, row);
}

static json_t *text_or_null(const char *text)
{
	return *text ? json__text(text) : json_null();
}

static json_t *count_if(bool known, u64 count)
{
	return known ? json__count(count) : json_null();
}

static json_t *address_or_null(u64 address)
{
	return address ? json_sprintf("%#" PRIx64, address) : json_null();
}

static json_t *function_name(const struct profile *profile, u32 function)
{
	g_autoptr(GString) name = g_string_new(NULL);

	function__append_name(name, profile, function);
	return json_string(name->str);
}

static json_t *object_of(const struct profile *profile, u32 function)
{
	u32 dso = profile->functions.at[function].dso;

	return dso == UNKNOWN_ID ? json_null() : text_or_null(profile->dsos.at[dso].path);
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

static bool list_paths(struct asker *asker, const struct slice *slice, GError **err)
{
	COLUMNS(objects, "object", "self");
	COLUMNS(files, "file", "self");
	enum query_subject kind = asker->query->subject;
	INTERN(struct path_cost) costs = {};
	u32 id = 0;

	for (u32 i = 0; id != NO_ID && i < slice->rows.nr; i++) {
		u32 frame = asker->profile->stacks.at[slice->rows.at[i].stack].frame;

		id = intern_by(&costs, self,
			       &(struct path_cost){ frame__path(asker->profile, frame, kind) });
		if (id != NO_ID)
			costs.at[id].self += slice->rows.at[i].cost.value;
	}
	vec__sort(&costs, compare_path_costs, NULL);
	asker->answer->columns = kind == QUERY_OBJECT ? objects : files;
	vec__for_each(cost, &costs)
		ADD_ROW(asker, text_or_null(cost->path), json__count(cost->self));
	intern__release(&costs);
	return id != NO_ID || fail_memory(err);
}

static bool list_functions(struct asker *asker, const struct slice *slice, GError **err)
{
	COLUMNS(columns, "function", "self", "inclusive", "calls", "file", "object");
	AUTO(call_graph) *graph = call_graph__new(slice, KEY_FUNCTION, err);
	const struct profile *profile = asker->profile;

	if (!graph)
		return false;
	asker->answer->columns = columns;
	vec__for_each(id, &graph->order) {
		const struct graph_node *node = &graph->nodes[*id];

		ADD_ROW(asker, function_name(profile, *id), json__count(node->self.value),
			json__count(node->inclusive.value), count_if(graph->counted, node->calls),
			text_or_null(profile->functions.at[*id].file), object_of(profile, *id));
	}
	return true;
}

static bool function_cost(struct asker *asker, const struct slice *slice, GError **err)
{
	AUTO(call_graph) *graph = call_graph__new(slice, KEY_FUNCTION, err);

	if (graph)
		ADD_ROW(asker, json__text(slice->metric->name),
			json__count(graph->nodes[asker->subject.function].self.value),
			json__count(graph->nodes[asker->subject.function].inclusive.value),
			json__count(slice->total.value));
	return graph;
}

/* Calls cannot tell how often a stack leaves an object or a file and returns to it. */
static bool path_cost(struct asker *asker, const struct slice *slice, GError **err)
{
	const struct profile *profile = asker->profile;
	const struct stack *stacks = profile->stacks.at;
	g_autofree bool *inside = g_try_new0(bool, profile->stacks.nr);
	const struct subject *subject = &asker->subject;
	u64 self = 0, inclusive = 0;

	if (!inside)
		return fail_memory(err);
	for (u32 id = 1; id < profile->stacks.nr; id++)
		inside[id] = inside[stacks[id].parent] ||
			     frame__path(profile, stacks[id].frame, subject->kind) == subject->path;
	vec__for_each(row, &slice->rows) {
		if (frame__path(profile, stacks[row->stack].frame, subject->kind) == subject->path)
			self += row->cost.value;
		if (inside[row->stack])
			inclusive += row->cost.value;
	}
	ADD_ROW(asker, json__text(slice->metric->name), json__count(self),
		count_if(profile->has_stacks, inclusive), json__count(slice->total.value));
	return true;
}

static bool answer_cost(struct asker *asker, const struct slice *slice, GError **err)
{
	COLUMNS(columns, "event", "self", "inclusive", "total");

	asker->answer->columns = columns;
	return (asker->subject.kind == QUERY_FUNCTION ? function_cost : path_cost)(asker, slice,
										   err);
}

/* Valgrind names the deeper levels of a recursion f'2, and a function by its caller f'g. */
static bool is_level_of(const struct profile *profile, u32 level, u32 function)
{
	const struct function *a = &profile->functions.at[level];
	const struct function *b = &profile->functions.at[function];

	return level == function ||
	       (a->dso == b->dso && a->file == b->file && g_str_has_prefix(a->name, b->name) &&
		a->name[strlen(b->name)] == '\'');
}

static void add_callers(struct asker *asker, const struct call_graph *graph, u32 function)
{
	struct call_list callers = call_graph__callers(graph, function);
	const struct profile *profile = asker->profile;

	for (u32 i = 0; i < callers.nr; i++) {
		const struct graph_call *call = &graph->calls.at[callers.at[i]];
		const struct frame *site = &profile->frames.at[call->site];

		ADD_ROW(asker, function_name(profile, site->function),
			count_if(graph->counted, call->calls), json__count(call->cost.value),
			text_or_null(site->file), count_if(site->line, site->line),
			object_of(profile, site->function));
	}
}

static bool answer_calls(struct asker *asker, const struct slice *slice, GError **err)
{
	COLUMNS(columns, "caller", "calls", "cost", "file", "line", "object");
	AUTO(call_graph) *graph = call_graph__new(slice, KEY_FUNCTION_LINE, err);
	const struct profile *profile = asker->profile;
	AUTO(call_graph) *functions = graph ? call_graph__new(slice, KEY_FUNCTION, err) : NULL;

	if (!functions)
		return false;
	asker->answer->columns = columns;
	vec__for_each(id, &functions->order)
		if (is_level_of(profile, *id, asker->subject.function))
			add_callers(asker, graph, *id);
	return true;
}

struct line_cost {
	u64 line;

	u64 self;
	/* In outermost activations, and in those that Valgrind names f'2: these lie within those.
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

static bool add_line(const struct asker *asker, const struct call_graph *graph, u32 key,
		     line_table *lines)
{
	const struct frame *frame = &asker->profile->frames.at[graph->keys->frames[key]];
	bool deeper = is_deeper_level(asker->profile->functions.at[frame->function].name);
	u64 *inclusive;
	u32 id;

	if (frame->file != asker->subject.path || !frame->line ||
	    !graph->nodes[key].inclusive.value)
		return true;
	id = intern_by(lines, self, &(struct line_cost){ frame->line });
	if (id == NO_ID)
		return false;
	inclusive = &lines->at[id].inclusive[deeper];
	*inclusive += MIN(graph->nodes[key].inclusive.value, graph->total.value - *inclusive);
	lines->at[id].self += graph->nodes[key].innermost.value;
	return true;
}

static bool answer_lines(struct asker *asker, const struct slice *slice, GError **err)
{
	COLUMNS(columns, "line", "self", "inclusive");
	AUTO(call_graph) *graph =
		call_graph__new(slice, slice->edges.nr ? KEY_FUNCTION_LINE : KEY_SRCLINE, err);
	line_table lines = {};
	bool ok = true;

	if (!graph)
		return false;
	vec__for_each(key, &graph->order)
		ok = ok && add_line(asker, graph, *key, &lines);
	vec__sort(&lines, compare_lines, NULL);
	asker->answer->columns = columns;
	vec__for_each(line, &lines) {
		u64 inclusive = MAX(line->inclusive[0], line->inclusive[1]);

		ADD_ROW(asker, json__count(line->line), json__count(line->self),
			json__count(MAX(inclusive, line->self)));
	}
	intern__release(&lines);
	return ok || fail_memory(err);
}

/* One for all threads, parts and levels of recursion. */
struct branch {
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

typedef INTERN(struct branch) branch_table;

static int compare_branches(const void *left, const void *right, void *profile)
{
	const struct branch *a = left, *b = right;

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
	struct branch branch = { from->address,	    to->address,
				 to->file,	    from->line,
				 to->line,	    profile->functions.at[from->function].dso,
				 jump->conditional, .function = from->function };
	u32 id = intern_by(branches, executed, &branch);

	if (id == NO_ID)
		return false;
	branches->at[id].executed += jump->executed;
	branches->at[id].taken += jump->taken;
	return true;
}

/* Valgrind leaves out of a jump's executions the basic blocks from which it was never taken. */
static void add_branch_row(struct asker *asker, const struct branch *branch,
			   const struct executions *executions)
{
	u64 fetches = executions__at(executions, branch->dso, branch->address).fetches;

	ADD_ROW(asker, count_if(branch->line, branch->line),
		json_string(branch->conditional ? "conditional" : "unconditional"),
		json__count(branch->conditional ? MAX(branch->executed, fetches) :
						  branch->executed),
		json__count(branch->taken), address_or_null(branch->address),
		count_if(branch->target_line, branch->target_line),
		address_or_null(branch->target_address), text_or_null(branch->target_file),
		object_of(asker->profile, branch->function));
}

static bool answer_jumps(struct asker *asker, const struct slice *slice, GError **err)
{
	COLUMNS(columns, "line", "kind", "executed", "taken", "address", "target_line",
		"target_address", "target_file", "object");
	struct profile *profile = asker->profile;
	AUTO(filter) *filter = filter__new(profile, asker->query->selection, err);
	AUTO(executions) *executions = filter ? executions__new(profile, filter, err) : NULL;
	branch_table branches = {};
	bool ok = true;

	if (!executions)
		return false;
	if (!profile->jumps.nr)
		return fail(err, "the profile has no jumps; they come from valgrind "
				 "--collect-jumps=yes, or from branch stacks");
	vec__for_each(jump, &profile->jumps)
		if (profile->frames.at[jump->from].file == asker->subject.path &&
		    filter__has_context(filter, jump->context) &&
		    filter__has_function(filter, profile->frames.at[jump->from].function))
			ok = ok && add_branch(profile, jump, &branches);
	vec__sort(&branches, compare_branches, profile);
	asker->answer->columns = columns;
	vec__for_each(branch, &branches)
		add_branch_row(asker, branch, executions);
	intern__release(&branches);
	return ok || fail_memory(err);
}

static bool answer_list(struct asker *asker, const struct slice *slice, GError **err)
{
	return (asker->query->subject == QUERY_FUNCTION ? list_functions : list_paths)(asker, slice,
										       err);
}

static bool answer_for_metric(struct asker *asker, u32 metric, GError **err)
{
	static bool (*const answerers[])(struct asker *, const struct slice *, GError **) = {
		[QUERY_LIST] = answer_list,   [QUERY_COST] = answer_cost,
		[QUERY_CALLS] = answer_calls, [QUERY_LINES] = answer_lines,
		[QUERY_JUMPS] = answer_jumps,
	};
	AUTO(slice) *slice = slice__new(asker->profile, metric, asker->query->selection, 0, err);
	g_autoptr(GPtrArray) notes = slice ? slice__notes(slice) : NULL;

	for (u32 i = 0; notes && i < notes->len; i++)
		diag__warn(asker->query->diag, "%s", (const char *)notes->pdata[i]);
	return slice && answerers[asker->query->verb](asker, slice, err);
}

static bool ask(struct asker *asker, GError **err)
{
	const struct query *query = asker->query;
	u32 first = profile__find_metric(asker->profile, query->event, err), last = first;

	if (first == NO_ID ||
	    (query->verb != QUERY_LIST &&
	     !subject__find(&asker->subject, asker->profile, query->subject, query->name, err)))
		return false;
	if (query->verb == QUERY_COST && !query->event) {
		first = 0;
		last = asker->profile->metrics.nr - 1;
	}
	for (u32 metric = first; metric <= last; metric++)
		if (!answer_for_metric(asker, metric, err))
			return false;
	return asker->answer->rows || fail_memory(err);
}

struct answer *query__answer(const struct query *query, struct profile *profile, GError **err)
{
	AUTO(answer) *answer = g_new0(struct answer, 1);
	struct asker asker = { .query = query, .profile = profile, .answer = answer };

	answer->rows = json_array();
	return ask(&asker, err) ? g_steal_pointer(&answer) : NULL;
}

void answer__free(struct answer *answer)
{
	json_decref(answer->rows);
	g_free(answer);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Rows are gathered with the profile's ids for stacks and contexts, and then renumbered. */
#include "util/analyze/graph/stack-set.h"

#include "util/analyze/select/notes.h"
#include "util/analyze/select/thread-names.h"
#include "util/profile/timeline.h"

#define for_each_row(row, stacks)                                                                  \
	vec__for_each(series, &(stacks)->series)                                                   \
		vec__for_each(row, &series->rows)

struct stack_set_request {
	struct profile *profile;
	u32 metric;
	const struct selection *selection;
	struct timeline_samples samples;
};

static bool add_slice_rows(struct metric_series *series, const struct slice *slice)
{
	series->rows.nr = 0;
	vec__for_each(row, &slice->rows)
		if (!vec__push(&series->rows,
			       (struct stack_row){ row->stack, .context = row->context,
						   .cost = row->cost }))
			return false;
	return true;
}

/*
 * Sets series->timed if the timeline has all of the cost. A merged input may have had no timeline.
 */
static bool add_timed_rows(struct metric_series *series, const struct stack_set_request *request,
			   u32 metric, GError **err)
{
	const struct profile *profile = request->profile;
	AUTO(filter) *filter = filter__new(profile, request->selection, err);
	struct cost sum = {};

	if (!filter)
		return false;
	for (u32 i = 0; i < profile->timeline.nr; i++) {
		const struct timed_sample *sample = &profile->timeline.at[i];
		const struct row *row = &profile->rows.at[sample->row];
		struct cost cost = { sample->value, sample->value };

		if (sample->metric != metric || !filter__has_row(filter, sample->row))
			continue;
		if (series->metric->sampled)
			cost.samples = timeline_samples__at(&request->samples, i);
		cost__add(&sum, cost);
		if (!vec__push(&series->rows,
			       (struct stack_row){ row->stack, .context = row->context,
						   sample->time, cost, sample->is_interval }))
			return fail_memory(err);
	}
	series->timed = series->rows.nr && !cost__compare(sum, series->total);
	return true;
}

static bool add_series(struct stack_set *stacks, const struct stack_set_request *request,
		       u32 metric, bool timed, GError **err)
{
	AUTO(slice) *slice =
		slice__new(request->profile, metric, request->selection, SLICE_STACKS, err);
	struct metric_series *series;

	if (!slice)
		return false;
	if (!vec__push(&stacks->series,
		       (struct metric_series){ slice->metric, .total = slice->total }))
		return fail_memory(err);
	series = &stacks->series.at[stacks->series.nr - 1];
	stacks->estimated |= slice->estimated;
	if (metric == request->metric)
		stacks->notes = slice__notes(slice);
	if (timed && !slice->estimated && !add_timed_rows(series, request, metric, err))
		return false;
	return series->timed || add_slice_rows(series, slice) || fail_memory(err);
}

static bool add_all_series(struct stack_set *stacks, const struct stack_set_request *request,
			   const struct stack_set_options *options, GError **err)
{
	for (u32 id = 0; id < request->profile->metrics.nr; id++) {
		const struct metric *metric = &request->profile->metrics.at[id];

		if (id == request->metric)
			stacks->chosen = stacks->series.nr;
		else if (!options->all_metrics || (metric->restated && !options->restated) ||
			 !metric__has_cost(metric))
			continue;
		if (!add_series(stacks, request, id, options->timed, err))
			return false;
	}
	return true;
}

struct step_order {
	const struct profile *profile;
	enum step_match kind;
};

static int compare_steps(const void *left, const void *right, void *context)
{
	const struct step_order *order = context;
	const struct profile *profile = order->profile;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;
	u32 in_a = profile->frames.at[a].function, in_b = profile->frames.at[b].function;
	int by_name;

	if (in_a == in_b && order->kind == STEP_LINE)
		return COMPARE(profile->frames.at[a].line, profile->frames.at[b].line) ?:
			       strcmp(profile->frames.at[a].file, profile->frames.at[b].file);
	if (in_a == in_b)
		return order->kind == STEP_FRAME ? frame__compare(profile, a, b) : 0;
	by_name = strcmp(profile->functions.at[in_a].name, profile->functions.at[in_b].name);
	return by_name || order->kind == STEP_NAME ? by_name :
						     function__compare(profile, in_a, in_b);
}

/* Returns the step of each frame of the @used stacks. */
static u32 *number_steps(struct stack_set *stacks, const bool *used, enum step_match kind)
{
	const struct profile *profile = stacks->profile;
	struct step_order order = { profile, kind };
	g_autofree u32 *step_of = g_try_new0(u32, profile->frames.nr);
	id_list *steps = &stacks->steps;
	u32 kept = 0;

	if (!step_of)
		return NULL;
	for (u32 stack = 0; stack < profile->stacks.nr; stack++)
		if (used[stack])
			step_of[profile->stacks.at[stack].frame] = NO_ID;
	for (u32 frame = 0; frame < profile->frames.nr; frame++)
		if (step_of[frame] && !vec__push(steps, frame))
			return NULL;
	vec__sort(steps, compare_steps, &order);
	vec__for_each(frame, steps) {
		if (!kept || compare_steps(&steps->at[kept - 1], frame, &order))
			steps->at[kept++] = *frame;
		step_of[*frame] = kept - 1;
	}
	steps->nr = kept;
	return g_steal_pointer(&step_of);
}

/* This is a path that has not been put in preorder yet. Parents come before their children. */
struct unsorted_path {
	struct stack_path path;

	u32 id;
	u32 descendants;
};

typedef INTERN(struct unsorted_path) node_table;

static int compare_nodes(const void *left, const void *right, void *unused)
{
	const struct stack_path *a = left, *b = right;

	return COMPARE(a->parent, b->parent) ?: COMPARE(a->step, b->step);
}

/*
 * Gives each used stack its node in @node_of. A row whose stack is empty gets a node under the
 * root.
 */
static bool merge_stacks(node_table *nodes, const struct profile *profile, const bool *used,
			 const u32 *step_of, u32 *node_of)
{
	if (intern_by(nodes, id, &(struct unsorted_path){ { 0, NO_ID } }) == NO_ID)
		return false;
	for (u32 id = 0; id < profile->stacks.nr; id++) {
		const struct stack *stack = &profile->stacks.at[id];
		struct unsorted_path node = { .id = nodes->nr };

		if (!used[id])
			continue;
		node.path.parent = stack->parent ? node_of[stack->parent] : 0;
		node.path.step = step_of[stack->frame];
		node_of[id] = intern_by(nodes, id, &node);
		if (node_of[id] == NO_ID)
			return false;
	}
	return true;
}

/* Fills stacks->paths, and returns the path of each node. It reorders @nodes. */
static u32 *place_nodes(struct stack_set *stacks, node_table *nodes)
{
	g_autofree u32 *path_of = g_try_new0(u32, nodes->nr);
	u32 parent = NO_ID, next = 0;

	if (!path_of || !vec__reserve(&stacks->paths, nodes->nr))
		return NULL;
	for (struct unsorted_path *node = &nodes->at[nodes->nr - 1]; node > nodes->at; node--)
		nodes->at[node->path.parent].descendants += node->descendants + 1;
	qsort_r(nodes->at + 1, nodes->nr - 1, sizeof(*nodes->at), compare_nodes, NULL);
	stacks->paths.nr = nodes->nr;
	stacks->paths.at[ROOT_PATH] = (struct stack_path){};
	for (const struct unsorted_path *node = nodes->at + 1; node < nodes->at + nodes->nr;
	     node++) {
		if (node->path.parent != parent) {
			parent = node->path.parent;
			next = path_of[parent] + 1;
		}
		path_of[node->id] = next;
		stacks->paths.at[next] = (struct stack_path){ path_of[parent], node->path.step };
		next += node->descendants + 1;
	}
	return g_steal_pointer(&path_of);
}

static bool *find_used_stacks(const struct stack_set *stacks)
{
	const struct profile *profile = stacks->profile;
	bool *used = g_try_new0(bool, profile->stacks.nr);

	if (!used)
		return NULL;
	for_each_row(row, stacks)
		used[row->path] = true;
	for (u32 stack = profile->stacks.nr - 1; stack; stack--)
		if (used[stack] && profile->stacks.at[stack].parent)
			used[profile->stacks.at[stack].parent] = true;
	return used;
}

static bool number_paths(struct stack_set *stacks, enum step_match kind)
{
	g_autofree bool *used = find_used_stacks(stacks);
	g_autofree u32 *step_of = used ? number_steps(stacks, used, kind) : NULL;
	g_autofree u32 *node_of = g_try_new0(u32, stacks->profile->stacks.nr);
	g_autofree u32 *path_of = NULL;
	node_table nodes = {};

	if (step_of && node_of && merge_stacks(&nodes, stacks->profile, used, step_of, node_of))
		path_of = place_nodes(stacks, &nodes);
	intern__release(&nodes);
	if (!path_of)
		return false;
	for_each_row(row, stacks) {
		row->host = path_of[node_of[stack__host(stacks->profile, row->path)]];
		row->path = path_of[node_of[row->path]];
	}
	return true;
}

static int compare_threads(const struct context *a, const struct context *b)
{
	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
}

static int compare_contexts(const void *left, const void *right, void *context)
{
	const struct profile *profile = context;
	const struct stack_set_context *a = left, *b = right;

	return compare_threads(a->context, b->context) ?:
		       context__compare(profile, a->context - profile->contexts.at,
					b->context - profile->contexts.at);
}

static bool number_threads(struct stack_set *stacks)
{
	vec__for_each(entry, &stacks->contexts) {
		if ((!stacks->threads.nr || compare_threads(entry[-1].context, entry->context)) &&
		    !vec__push(&stacks->threads, entry->context))
			return false;
		entry->thread = stacks->threads.nr - 1;
	}
	stacks->thread_names = thread_names__new(stacks->profile);
	return stacks->thread_names;
}

static bool number_contexts(struct stack_set *stacks)
{
	const struct profile *profile = stacks->profile;
	g_autofree u32 *index = g_try_new0(u32, profile->contexts.nr);

	if (!index)
		return false;
	for_each_row(row, stacks)
		index[row->context] = NO_ID;
	for (u32 id = 0; id < profile->contexts.nr; id++)
		if (index[id] && !vec__push(&stacks->contexts, (struct stack_set_context){
								       &profile->contexts.at[id] }))
			return false;
	vec__sort(&stacks->contexts, compare_contexts, (void *)profile);
	for (u32 i = 0; i < stacks->contexts.nr; i++)
		index[stacks->contexts.at[i].context - profile->contexts.at] = i;
	for_each_row(row, stacks)
		row->context = index[row->context];
	return number_threads(stacks);
}

static int compare_rows(const void *left, const void *right, void *unused)
{
	return stack_row__compare(left, right);
}

struct stack_set *stack_set__new(struct profile *profile, u32 metric,
				 const struct selection *selection,
				 const struct stack_set_options *options, GError **err)
{
	AUTO(stack_set) *stacks = g_new0(struct stack_set, 1);
	struct stack_set_request request = { profile, metric, selection };
	bool added;

	stacks->profile = profile;
	added = (!options->timed || timeline_samples__count(&request.samples, profile) ||
		 fail_memory(err)) &&
		add_all_series(stacks, &request, options, err);
	timeline_samples__release(&request.samples);
	if (!added)
		return NULL;
	if (!number_paths(stacks, options->steps) || !number_contexts(stacks)) {
		fail_memory(err);
		return NULL;
	}
	vec__for_each(series, &stacks->series)
		if (!series->timed)
			vec__sort(&series->rows, compare_rows, NULL);
	return g_steal_pointer(&stacks);
}

void stack_set__free(struct stack_set *stacks)
{
	vec__for_each(series, &stacks->series)
		vec__release(&series->rows);
	vec__release(&stacks->series);
	vec__release(&stacks->threads);
	vec__release(&stacks->contexts);
	vec__release(&stacks->paths);
	vec__release(&stacks->steps);
	g_clear_pointer(&stacks->notes, g_ptr_array_unref);
	g_clear_pointer(&stacks->thread_names, thread_names__free);
	g_free(stacks);
}

const struct metric_series *stack_set__series(const struct stack_set *stacks, const char *name)
{
	vec__for_each(series, &stacks->series)
		if (!strcmp(series->metric->name, name))
			return series;
	return NULL;
}

char *stack_set__thread_name(const struct stack_set *stacks, u32 thread)
{
	const struct context *context = stacks->threads.at[thread];
	const char *comm = thread_names__get(stacks->thread_names, false, context->tid);
	const char *name = *comm ? comm : UNKNOWN_NAME;

	if (context->tid == CONTEXT_UNKNOWN)
		return g_strdup(name);
	return g_strdup_printf("%s (tid %d)", name, context->tid);
}

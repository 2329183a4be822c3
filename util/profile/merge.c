// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/copy.h"

#define OF_ONE_INPUT " (this is said of one input, and others have such a gap too)"

/* For each table of @from, the ids that its entries have in @into. */
struct profile_merge {
	struct profile *into;
	const struct profile *from;
	u32 *dsos, *functions, *frames, *stacks, *contexts, *rows, *edges;
	u32 metrics[MAX_METRICS];
	/* The command lines of @from follow this many of @into. */
	u32 known_lines;
};

static void merge_code(struct profile_merge *merge)
{
	const struct profile *from = merge->from;
	struct profile *into = merge->into;

	for (u32 i = 0; i < from->dsos.nr; i++)
		merge->dsos[i] = profile__add_dso(into, &from->dsos.at[i]);
	for (u32 i = 0; i < from->functions.nr; i++)
		merge->functions[i] = profile__copy_function(
			into, from, i, merge->dsos[from->functions.at[i].dso]);
	for (u32 i = 0; i < from->frames.nr; i++)
		merge->frames[i] = profile__copy_frame(
			into, from, i, merge->functions[from->frames.at[i].function]);
}

static void merge_processes(struct profile_merge *merge)
{
	struct profile *into = merge->into;
	u32 known = into->processes.nr;

	merge->known_lines = into->command_lines.nr - 1;
	for (u32 i = 1; i < merge->from->command_lines.nr; i++)
		profile__add_command_line(into, merge->from->command_lines.at[i]);
	vec__for_each(original, &merge->from->processes) {
		struct recorded_process process = *original;

		process.parent += process.parent == NO_ID ? 0 : known;
		process.command_line += process.command_line ? merge->known_lines : 0;
		into->out_of_memory |= !vec__push(&into->processes, process);
	}
}

static void merge_rows(struct profile_merge *merge)
{
	const struct profile *from = merge->from;
	struct profile *into = merge->into;

	merge->stacks[EMPTY_STACK] = EMPTY_STACK;
	for (u32 i = 1; i < from->stacks.nr; i++)
		merge->stacks[i] =
			profile__add_stack(into, merge->stacks[from->stacks.at[i].parent],
					   merge->frames[from->stacks.at[i].frame]);
	for (u32 i = 0; i < from->contexts.nr; i++) {
		u32 line = from->contexts.at[i].command_line;

		merge->contexts[i] =
			profile__copy_context(into, from, i, line ? line + merge->known_lines : 0);
	}
	for (u32 i = 0; i < from->rows.nr; i++)
		merge->rows[i] = profile__add_row(into, merge->stacks[from->rows.at[i].stack],
						  merge->contexts[from->rows.at[i].context]);
}

static void merge_transfers(struct profile_merge *merge)
{
	for (u32 i = 0; i < merge->from->edges.nr; i++) {
		struct edge edge = merge->from->edges.at[i];

		edge.site = merge->frames[edge.site];
		edge.target = merge->frames[edge.target];
		edge.context = merge->contexts[edge.context];
		merge->edges[i] = profile__add_edge(merge->into, &edge);
	}
	vec__for_each(original, &merge->from->jumps) {
		struct jump jump = *original;

		jump.from = merge->frames[jump.from];
		jump.to = merge->frames[jump.to];
		jump.context = merge->contexts[jump.context];
		profile__add_jump(merge->into, &jump);
	}
}

/* Two events of one recording may share a name. The Nth with a name is matched to the Nth. */
static u32 match_metric(struct profile_merge *merge, u32 index)
{
	const struct metric *metric = &merge->from->metrics.at[index];
	u32 earlier = 0, added;

	for (u32 i = 0; i < index; i++)
		earlier += merge->from->metrics.at[i].name == metric->name;
	for (u32 i = 0; i < merge->into->metrics.nr; i++)
		if (!strcmp(merge->into->metrics.at[i].name, metric->name) && !earlier--)
			return i;
	added = profile__add_metric(merge->into, metric);
	if (added != NO_ID && metric->leader < index)
		merge->into->metrics.at[added].leader = merge->metrics[metric->leader];
	return added;
}

static void merge_costs(struct profile_merge *merge)
{
	for (u32 i = 0; i < merge->from->metrics.nr; i++) {
		const struct metric *metric = &merge->from->metrics.at[i];
		u32 id = merge->metrics[i] = match_metric(merge, i);

		if (id == NO_ID)
			return;
		for (u32 row = 0; row < MAX(metric->values.nr, metric->samples.nr); row++)
			profile__add_cost(merge->into, id, merge->rows[row],
					  metric__cost(metric, row));
		for (u32 edge = 0; edge < metric->edge_values.nr; edge++)
			profile__add_edge_cost(merge->into, id, merge->edges[edge],
					       column__get(&metric->edge_values, edge));
	}
}

/* Returns the size at @time of a heap whose first @nr points lie at or before it. */
static u64 live_bytes_at(const struct profile *profile, u32 nr, u64 time)
{
	const struct heap_point *points = profile->live_heap.at;

	return nr && (nr < profile->live_heap.nr || points[nr - 1].time == time) ?
		       points[nr - 1].bytes :
		       0;
}

static u64 time_of_point(const struct profile *profile, u32 index)
{
	return index < profile->live_heap.nr ? profile->live_heap.at[index].time : UINT64_MAX;
}

/* A heap counts only until its last point, because the next rotated file restates its blocks. */
static void merge_live_heap(struct profile *into, const struct profile *from)
{
	typeof(into->live_heap) sum = {};

	for (u32 ours = 0, theirs = 0; ours < into->live_heap.nr || theirs < from->live_heap.nr;) {
		struct heap_point point = { MIN(time_of_point(into, ours),
						time_of_point(from, theirs)) };

		ours += ours < into->live_heap.nr && time_of_point(into, ours) == point.time;
		theirs += theirs < from->live_heap.nr && time_of_point(from, theirs) == point.time;
		point.bytes = live_bytes_at(into, ours, point.time) +
			      live_bytes_at(from, theirs, point.time);
		into->out_of_memory |= !vec__push(&sum, point);
	}
	vec__release(&into->live_heap);
	into->live_heap = sum;
}

static void merge_times(struct profile_merge *merge)
{
	const struct profile *from = merge->from;
	struct profile *into = merge->into;

	vec__for_each(original, &from->timeline) {
		struct timed_sample sample = *original;

		sample.row = merge->rows[sample.row];
		sample.metric = merge->metrics[sample.metric];
		into->out_of_memory |= !vec__push(&into->timeline, sample);
	}
	profile__sort_timeline(into);
	merge_live_heap(into, from);
	if (from->first_time && (!into->first_time || from->first_time < into->first_time))
		into->first_time = from->first_time;
	into->last_time = MAX(into->last_time, from->last_time);
	into->written_at = MAX(into->written_at, from->written_at);
}

/* The words for two gaps cannot be added up, so the first are kept and say that there is more. */
static void note_repeated_gap(struct profile *into, const char *key)
{
	vec__for_each(property, &into->properties) {
		g_autofree char *text = NULL;

		if (strcmp(property->key, key) || g_str_has_suffix(property->value, OF_ONE_INPUT))
			continue;
		text = g_strconcat(property->value, OF_ONE_INPUT, NULL);
		property->value = profile__string(into, text);
	}
}

static void merge_facts(struct profile_merge *merge)
{
	const struct profile *from = merge->from;
	struct profile *into = merge->into;
	bool had_properties = into->properties.nr;

	vec__for_each(end, &from->walk_ends)
		profile__add_walk_end(
			into, &(struct walk_end){ end->stop, merge->dsos[end->dso], end->samples });
	if (!into->walk_setup.copy_size)
		into->walk_setup = from->walk_setup;
	for (int source = 0; source < NR_WALK_SOURCES; source++)
		into->walk_steps[source] += from->walk_steps[source];
	vec__for_each(property, &from->properties)
		if (!had_properties || !profile__property(into, property->key))
			profile__add_property(into, property->key, property->value);
		else if (g_str_has_prefix(property->key, PROPERTY_MISSING))
			note_repeated_gap(into, property->key);
	into->lost_samples += from->lost_samples;
	into->has_stacks |= from->has_stacks;
	into->merged = true;
}

static u32 *take_ids(u32 **ids, u32 count)
{
	*ids += count;
	return *ids - count;
}

bool profile__merge(struct profile *into, const struct profile *from, GError **err)
{
	struct profile_merge merge = { into, from };
	g_autofree u32 *all_ids = NULL;
	u32 *ids;

	if ((into->has_stacks && from->edges.nr) || (from->has_stacks && into->edges.nr))
		return fail(
			err,
			"a profile of call chains cannot be merged with one of call edges: export the recording as a callgrind file first");
	if (into->branch_view != from->branch_view)
		return fail(err,
			    "only some of the inputs have branch stacks; give --no-branch-stack");
	if (into->metrics.nr + from->metrics.nr > MAX_METRICS)
		return fail(err, "more than %d events", MAX_METRICS);
	all_ids = g_try_new(u32, (u64)from->dsos.nr + from->functions.nr + from->frames.nr +
					 from->stacks.nr + from->contexts.nr + from->rows.nr +
					 from->edges.nr);
	if (!all_ids)
		return fail_memory(err);
	ids = all_ids;
	merge.dsos = take_ids(&ids, from->dsos.nr);
	merge.functions = take_ids(&ids, from->functions.nr);
	merge.frames = take_ids(&ids, from->frames.nr);
	merge.stacks = take_ids(&ids, from->stacks.nr);
	merge.contexts = take_ids(&ids, from->contexts.nr);
	merge.rows = take_ids(&ids, from->rows.nr);
	merge.edges = take_ids(&ids, from->edges.nr);

	merge_code(&merge);
	merge_processes(&merge);
	merge_rows(&merge);
	merge_transfers(&merge);
	merge_costs(&merge);
	merge_times(&merge);
	merge_facts(&merge);
	return profile__check(into, err);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/records/cost-records.h"

#include "util/analyze/annotate/call-sites.h"

/* What one row, stack, edge or jump adds to a record. */
struct unmerged_record {
	struct cost_record record;
	enum record_origin origin;
	u32 id;
};

struct call_key {
	u32 site;
	u32 caller;
	u32 callee;
};

/* These links make a tree of the stacks, so that it can be walked from the root down. */
struct stack_links {
	u32 first_child;
	u32 next_sibling;
};

/* Sets @outermost for each stack whose key none of its ancestors has. */
static bool mark_outermost(const struct profile *profile, const u32 *keys, u32 nr_keys,
			   bool *outermost)
{
	g_autofree struct stack_links *links = g_try_new0(struct stack_links, profile->stacks.nr);
	g_autofree u32 *active = g_try_new0(u32, nr_keys + 1);
	const struct stack *stacks = profile->stacks.at;

	if (!links || !active)
		return false;
	for (u32 stack = 1; stack < profile->stacks.nr; stack++) {
		links[stack].next_sibling = links[stacks[stack].parent].first_child;
		links[stacks[stack].parent].first_child = stack;
	}
	for (u32 stack = links[EMPTY_STACK].first_child; stack;) {
		u32 next = links[stack].first_child;

		outermost[stack] = !active[keys[stack]]++;
		for (; !next && stack; stack = stacks[stack].parent) {
			active[keys[stack]]--;
			next = links[stack].next_sibling;
		}
		stack = next;
	}
	return true;
}

static bool mark_outermost_activations(struct cost_records *records)
{
	const struct profile *profile = records->profile;
	g_autofree u32 *keys = g_try_new(u32, profile->stacks.nr);

	for (u32 stack = 0; keys && stack < profile->stacks.nr; stack++)
		keys[stack] = routines__of_stack(records->routines, stack);
	return keys && mark_outermost(profile, keys, records->routines->table.nr,
				      records->outermost_activation);
}

static bool mark_outermost_calls(struct cost_records *records)
{
	const struct profile *profile = records->profile;
	g_autofree u32 *keys = g_try_new0(u32, profile->stacks.nr);
	INTERN(struct call_key) calls = {};
	bool ok = keys;

	for (u32 stack = 1; ok && stack < profile->stacks.nr; stack++) {
		u32 parent = profile->stacks.at[stack].parent;
		struct call_key key = { profile->stacks.at[parent].frame,
					routines__of_stack(records->routines, parent),
					routines__of_stack(records->routines, stack) };

		keys[stack] = intern(&calls, &key);
		ok = keys[stack] != NO_ID;
	}
	ok = ok && mark_outermost(profile, keys, calls.nr, records->outermost_call);
	intern__release(&calls);
	return ok;
}

/* A stack has one sum for each column, and then its number of samples. */
static u64 *sums_of(const struct cost_records *records, u32 stack)
{
	return records->sums + (size_t)stack * (records->columns.nr + 1);
}

static bool prepare_stacks(struct cost_records *records)
{
	const struct profile *profile = records->profile;
	u32 nr = profile->stacks.nr;

	records->outermost_activation = g_try_new0(bool, nr);
	records->outermost_call = g_try_new0(bool, nr);
	records->touched = g_try_new0(bool, nr);
	records->sums = g_try_malloc0_n(nr, (records->columns.nr + 1) * sizeof(u64));
	records->addresses = call_sites__align(profile, records->options.read);
	return records->addresses && records->outermost_activation && records->outermost_call &&
	       records->touched && records->sums && mark_outermost_activations(records) &&
	       mark_outermost_calls(records);
}

static bool choose_columns(struct cost_records *records)
{
	const struct profile *profile = records->profile;
	u32 only = records->options.metric;

	records->row_costs = g_new(column, profile->metrics.nr);
	for (u32 id = 0; id < profile->metrics.nr; id++) {
		const struct metric *metric = &profile->metrics.at[id];
		bool wanted = only != NO_ID ? id == only : !*metric->formula && !metric->restated;

		if (!wanted)
			continue;
		records->row_costs[records->columns.nr] =
			records->options.by_samples && metric->sampled ? metric->samples :
									 metric->values;
		if (!vec__push(&records->columns, id))
			return false;
	}
	records->totals = g_try_new0(u64, records->columns.nr + 1);
	records->costs = g_try_new0(u64, records->columns.nr + 1);
	return records->totals && records->costs;
}

struct cost_records *cost_records__new(const struct routines *routines,
				       const struct cost_records_options *options, GError **err)
{
	AUTO(cost_records) *records = g_new0(struct cost_records, 1);

	records->profile = routines->profile;
	records->options = *options;
	records->routines = routines;
	if (choose_columns(records) && (routines->root == NO_ID || prepare_stacks(records)))
		return g_steal_pointer(&records);
	fail_memory(err);
	return NULL;
}

void cost_records__free(struct cost_records *records)
{
	vec__release(&records->columns);
	vec__release(&records->runs);
	vec__release(&records->of_routine);
	vec__release(&records->order);
	vec__release(&records->touched_stacks);
	g_free(records->costs);
	g_free(records->row_costs);
	g_free(records->totals);
	g_free(records->addresses);
	g_free(records->outermost_activation);
	g_free(records->outermost_call);
	g_free(records->touched);
	g_free(records->sums);
	g_free(records);
}

static struct code_position place_of_frame(const struct cost_records *records, u32 id)
{
	const struct profile *profile = records->profile;
	const struct frame *frame = &profile->frames.at[id];
	struct code_position place = { frame->file, frame->address, frame->line, frame->function };

	if (!records->addresses)
		return place;
	place.address = records->addresses[id];
	if (!*place.file && !place.line)
		place.file = profile->functions.at[frame->function].file;
	return place;
}

static struct code_position place_of_stack(const struct cost_records *records, u32 stack)
{
	struct code_position place =
		place_of_frame(records, records->profile->stacks.at[stack].frame);

	place.routine = routines__of_stack(records->routines, stack);
	return place;
}

static struct code_position entry_point(const struct cost_records *records, u32 routine)
{
	const struct function *function = routines__function(records->routines, routine);

	return (struct code_position){ function->file, function->start, function->line, routine };
}

static const struct metric *metric_of(const struct cost_records *records, u32 index)
{
	return &records->profile->metrics.at[records->columns.at[index]];
}

static u64 row_cost(const struct cost_records *records, u32 index, u32 row)
{
	return column__get(&records->row_costs[index], row);
}

/* Lines of zero cost from a callgrind file are kept, because they show that the code exists. */
static bool is_written(const struct cost_records *records, u32 row)
{
	for (u32 i = 0; i < records->columns.nr; i++)
		if (row_cost(records, i, row))
			return true;
	return !records->sums && records->options.metric == NO_ID &&
	       records->profile->rows.at[row].stack;
}

static struct code_position place_of_caller(const struct cost_records *records, u32 stack)
{
	u32 parent = records->profile->stacks.at[stack].parent;

	return parent ? place_of_stack(records, parent) :
			entry_point(records, records->routines->root);
}

static bool add_origin(struct cost_records *records, u32 routine, enum record_origin origin, u32 id)
{
	struct origin_run run = { records->routines->table.at[routine].rank, origin, id, 1 };

	if (records->runs.nr) {
		struct origin_run *last = &records->runs.at[records->runs.nr - 1];

		if (last->rank == run.rank && last->origin == origin &&
		    last->first + last->nr == id) {
			last->nr++;
			return true;
		}
	}
	return vec__push(&records->runs, run);
}

static bool touch(struct cost_records *records, u32 stack)
{
	for (; stack && !records->touched[stack];
	     stack = records->profile->stacks.at[stack].parent) {
		records->touched[stack] = true;
		if (!vec__push(&records->touched_stacks, stack))
			return false;
	}
	return true;
}

static bool add_row(struct cost_records *records, u32 row)
{
	u32 stack = records->profile->rows.at[row].stack;

	for (u32 i = 0; i < records->columns.nr; i++) {
		u64 value = row_cost(records, i, row);

		records->totals[i] += value;
		if (records->sums) {
			sums_of(records, stack)[i] += value;
			sums_of(records, stack)[records->columns.nr] +=
				metric__cost(metric_of(records, i), row).samples;
		}
	}
	return add_origin(records, routines__of_stack(records->routines, stack), ORIGIN_ROW, row) &&
	       (!records->sums || touch(records, stack));
}

static bool add_stack_call(struct cost_records *records, u32 stack)
{
	u32 parent = records->profile->stacks.at[stack].parent;

	for (u32 i = 0; i <= records->columns.nr; i++)
		sums_of(records, parent)[i] += sums_of(records, stack)[i];
	return add_origin(records, place_of_caller(records, stack).routine, ORIGIN_STACK, stack);
}

static int compare_descending(const void *a, const void *b, void *context)
{
	return COMPARE(*(const u32 *)b, *(const u32 *)a);
}

static bool add_rows(struct cost_records *records, const id_list *rows)
{
	bool ok = true;

	vec__for_each(row, rows)
		ok = ok && (!is_written(records, *row) || add_row(records, *row));
	/* Children come before their parents. */
	vec__sort(&records->touched_stacks, compare_descending, NULL);
	vec__for_each(stack, &records->touched_stacks)
		ok = ok && add_stack_call(records, *stack);
	return ok;
}

static bool add_edge(struct cost_records *records, u32 id)
{
	const struct profile *profile = records->profile;

	return add_origin(records, profile->frames.at[profile->edges.at[id].site].function,
			  ORIGIN_EDGE, id);
}

static bool add_jump(struct cost_records *records, u32 id)
{
	const struct profile *profile = records->profile;
	const struct jump *jump = &profile->jumps.at[id];

	/* The format has no way to name the object of a jump's target. */
	if (profile__dso_of(profile, jump->from) != profile__dso_of(profile, jump->to))
		return true;
	return add_origin(records, profile->frames.at[jump->from].function, ORIGIN_JUMP, id);
}

static void forget_part(struct cost_records *records)
{
	vec__for_each(stack, &records->touched_stacks) {
		memset(sums_of(records, *stack), 0, (records->columns.nr + 1) * sizeof(u64));
		records->touched[*stack] = false;
	}
	records->touched_stacks.nr = records->runs.nr = 0;
	memset(records->totals, 0, records->columns.nr * sizeof(u64));
}

static int compare_runs(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct origin_run *)a)->rank, ((const struct origin_run *)b)->rank);
}

bool cost_records__gather(struct cost_records *records, const struct profile_part *part,
			  GError **err)
{
	bool ok;

	forget_part(records);
	ok = add_rows(records, &part->rows);
	vec__for_each(edge, &part->edges)
		ok = ok && add_edge(records, *edge);
	vec__for_each(jump, &part->jumps)
		ok = ok && add_jump(records, *jump);
	vec__sort(&records->runs, compare_runs, NULL);
	return ok || fail_memory(err);
}

static struct cost_record record_of_stack(const struct cost_records *records, u32 stack)
{
	u64 samples = sums_of(records, stack)[records->columns.nr];

	return (struct cost_record){
		.from = place_of_caller(records, stack),
		.to = entry_point(records, routines__of_stack(records->routines, stack)),
		.kind = COST_RECORD_CALL,
		/*
		 * The count is at least 1, because callgrind_annotate takes the cost of zero calls
		 * for self cost.
		 */
		.count = records->outermost_call[stack] ? MAX(samples, 1) : 0,
	};
}

static struct cost_record record_of_edge(const struct cost_records *records,
					 const struct edge *edge)
{
	return (struct cost_record){ place_of_frame(records, edge->site),
				     place_of_frame(records, edge->target), COST_RECORD_CALL,
				     edge->calls };
}

static struct cost_record record_of_jump(const struct cost_records *records,
					 const struct jump *jump)
{
	return (struct cost_record){ place_of_frame(records, jump->from),
				     place_of_frame(records, jump->to),
				     jump->conditional ? COST_RECORD_CONDITIONAL_JUMP :
							 COST_RECORD_JUMP,
				     jump->executed, jump->taken };
}

static struct cost_record record_of(const struct cost_records *records, enum record_origin origin,
				    u32 id)
{
	const struct profile *profile = records->profile;

	switch (origin) {
	case ORIGIN_ROW:
		return (struct cost_record){ .from = place_of_stack(records,
								    profile->rows.at[id].stack),
					     .kind = COST_RECORD_SELF };
	case ORIGIN_STACK:
		return record_of_stack(records, id);
	case ORIGIN_EDGE:
		return record_of_edge(records, &profile->edges.at[id]);
	default:
		return record_of_jump(records, &profile->jumps.at[id]);
	}
}

static u64 cost_of(const struct cost_records *records, const struct unmerged_record *piece,
		   u32 index)
{
	switch (piece->origin) {
	case ORIGIN_ROW:
		return row_cost(records, index, piece->id);
	case ORIGIN_STACK:
		return records->outermost_activation[piece->id] ?
			       sums_of(records, piece->id)[index] :
			       0;
	case ORIGIN_EDGE:
		return column__get(&metric_of(records, index)->edge_values, piece->id);
	default:
		return 0;
	}
}

static bool add_run(struct cost_records *records, const struct origin_run *run)
{
	for (u32 id = run->first; id < run->first + run->nr; id++)
		if (!vec__push(&records->order, records->of_routine.nr) ||
		    !vec__push(&records->of_routine,
			       (struct unmerged_record){ record_of(records, run->origin, id),
							 run->origin, id }))
			return false;
	return true;
}

static int compare_places(const struct routines *routines, const struct code_position *a,
			  const struct code_position *b)
{
	const char *home;

	if (a->routine != b->routine)
		return COMPARE(routines->table.at[a->routine].rank,
			       routines->table.at[b->routine].rank);
	if (a->address != b->address || a->file == b->file)
		return COMPARE(a->address, b->address) ?: COMPARE(a->line, b->line);
	home = routines__function(routines, a->routine)->file;
	return COMPARE(a->file != home, b->file != home) ?: strcmp(a->file, b->file);
}

static int compare_records(const void *left, const void *right, void *context)
{
	const struct cost_records *records = context;
	const struct cost_record *a = &records->of_routine.at[*(const u32 *)left].record;
	const struct cost_record *b = &records->of_routine.at[*(const u32 *)right].record;

	return compare_places(records->routines, &a->from, &b->from) ?:
		       COMPARE(a->kind, b->kind)		     ?:
		       compare_places(records->routines, &a->to, &b->to);
}

/* Sums the equal records that start at index @next of the order. Returns the index after them. */
static u32 merge_records(struct cost_records *records, u32 next, struct cost_record *sum)
{
	const u32 *order = records->order.at;

	*sum = records->of_routine.at[order[next]].record;
	sum->count = sum->taken = 0;
	sum->costs = memset(records->costs, 0, records->columns.nr * sizeof(u64));
	do {
		const struct unmerged_record *piece = &records->of_routine.at[order[next]];

		sum->count += piece->record.count;
		sum->taken += piece->record.taken;
		for (u32 i = 0; i < records->columns.nr; i++)
			records->costs[i] += cost_of(records, piece, i);
	} while (++next < records->order.nr &&
		 !compare_records(&order[next - 1], &order[next], records));
	return next;
}

/*
 * callgrind_annotate shows only the lines that have a self cost, and those near them. Under
 * Valgrind every call has one, so a sampled call gets one of zero.
 */
static bool needs_self_cost(const struct cost_records *records, const struct cost_record *record,
			    const struct code_position *last)
{
	return records->sums && record->kind == COST_RECORD_CALL && record->from.line &&
	       (record->from.line != last->line || record->from.file != last->file);
}

bool cost_records__for_each(struct cost_records *records,
			    void (*visit)(const struct cost_record *record, void *context),
			    void *context, GError **err)
{
	g_autofree u64 *zeros = g_new0(u64, records->columns.nr + 1);
	struct cost_record record;

	for (u32 i = 0; i < records->runs.nr;) {
		u32 rank = records->runs.at[i].rank;
		struct code_position last = {};

		records->of_routine.nr = records->order.nr = 0;
		for (; i < records->runs.nr && records->runs.at[i].rank == rank; i++)
			if (!add_run(records, &records->runs.at[i]))
				return fail_memory(err);
		vec__sort(&records->order, compare_records, records);
		for (u32 next = 0; next < records->order.nr;) {
			next = merge_records(records, next, &record);
			if (needs_self_cost(records, &record, &last))
				visit(&(struct cost_record){ record.from, .kind = COST_RECORD_SELF,
							     .costs = zeros },
				      context);
			visit(&record, context);
			last = record.from;
		}
	}
	return true;
}

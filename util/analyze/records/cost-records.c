// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/records/cost-records.h"

#include "util/analyze/annotate/call-sites.h"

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

static bool mark_outermost_calls(struct cost_records *records)
{
	const struct profile *profile = records->profile;
	g_autofree u32 *keys = g_try_new0(u32, profile->stacks.nr);
	INTERN(struct call_key) calls = {};
	bool ok = keys;

	for (u32 stack = 1; ok && stack < profile->stacks.nr; stack++) {
		u32 parent = profile->stacks.at[stack].parent;
		struct call_key key = { profile->stacks.at[parent].frame,
					records->routines->of_stack[parent],
					records->routines->of_stack[stack] };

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
	       records->touched && records->sums &&
	       mark_outermost(profile, records->routines->of_stack, records->routines->table.nr,
			      records->outermost_activation) &&
	       mark_outermost_calls(records);
}

static bool choose_columns(struct cost_records *records)
{
	const struct profile *profile = records->profile;
	u32 only = records->options.metric;

	for (u32 id = 0; id < profile->metrics.nr; id++) {
		const struct metric *metric = &profile->metrics.at[id];
		bool wanted = only != NO_ID ? id == only : !*metric->formula && !metric->restated;

		if (wanted && !vec__push(&records->columns, id))
			return false;
	}
	records->totals = g_try_new0(u64, records->columns.nr + 1);
	return records->totals;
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
	intern__release(&records->entries);
	vec__release(&records->columns);
	vec__release(&records->order);
	vec__release(&records->costs);
	g_free(records->totals);
	g_free(records->addresses);
	g_free(records->outermost_activation);
	g_free(records->outermost_call);
	g_free(records->touched);
	g_free(records->sums);
	g_free(records);
}

/* Returns the entry's costs, or NULL when memory runs out. */
static u64 *add_entry(struct cost_records *records, const struct cost_record *entry)
{
	u32 known = records->entries.nr;
	u32 id = intern_by(&records->entries, count, entry);

	if (id == NO_ID ||
	    !vec__reserve(&records->costs, (u64)records->entries.nr * records->columns.nr + 1))
		return NULL;
	if (id == known) {
		memset(cost_records__costs(records, id), 0, records->columns.nr * sizeof(u64));
	} else {
		records->entries.at[id].count += entry->count;
		records->entries.at[id].taken += entry->taken;
	}
	return cost_records__costs(records, id);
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

	place.routine = records->routines->of_stack[stack];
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

static u64 weigh(const struct cost_records *records, struct cost cost)
{
	return records->options.by_samples ? cost.samples : cost.value;
}

/* Lines of zero cost from a callgrind file are kept, because they show that the code exists. */
static bool is_written(const struct cost_records *records, u32 row)
{
	for (u32 i = 0; i < records->columns.nr; i++)
		if (weigh(records, metric__cost(metric_of(records, i), row)))
			return true;
	return !records->sums && records->options.metric == NO_ID &&
	       records->profile->rows.at[row].stack;
}

static bool touch(struct cost_records *records, u32 stack, id_list *touched)
{
	for (; stack && !records->touched[stack];
	     stack = records->profile->stacks.at[stack].parent) {
		records->touched[stack] = true;
		if (!vec__push(touched, stack))
			return false;
	}
	return true;
}

static bool add_row(struct cost_records *records, u32 row, id_list *touched)
{
	u32 stack = records->profile->rows.at[row].stack;
	struct cost_record entry = { .from = place_of_stack(records, stack),
				     .kind = COST_RECORD_SELF };
	u64 *costs = add_entry(records, &entry);

	for (u32 i = 0; costs && i < records->columns.nr; i++) {
		struct cost cost = metric__cost(metric_of(records, i), row);
		u64 value = weigh(records, cost);

		costs[i] += value;
		records->totals[i] += value;
		if (records->sums) {
			sums_of(records, stack)[i] += value;
			sums_of(records, stack)[records->columns.nr] += cost.samples;
		}
	}
	return costs && (!records->sums || touch(records, stack, touched));
}

static bool add_stack_call(struct cost_records *records, u32 stack)
{
	u32 parent = records->profile->stacks.at[stack].parent;
	u64 *sums = sums_of(records, stack), *costs;
	struct cost_record entry = {
		.from = parent ? place_of_stack(records, parent) :
				 entry_point(records, records->routines->root),
		.to = entry_point(records, records->routines->of_stack[stack]),
		.kind = COST_RECORD_CALL,
		/*
		 * The count is at least 1, because callgrind_annotate takes the cost of zero calls
		 * for self cost.
		 */
		.count = records->outermost_call[stack] ? MAX(sums[records->columns.nr], 1) : 0,
	};

	costs = add_entry(records, &entry);
	for (u32 i = 0; costs && i <= records->columns.nr; i++) {
		if (i < records->columns.nr && records->outermost_activation[stack])
			costs[i] += sums[i];
		sums_of(records, parent)[i] += sums[i];
		sums[i] = 0;
	}
	records->touched[stack] = false;
	return costs;
}

static int compare_descending(const void *a, const void *b, void *context)
{
	return COMPARE(*(const u32 *)b, *(const u32 *)a);
}

static bool add_rows(struct cost_records *records, const id_list *rows)
{
	id_list touched = {};
	bool ok = true;

	vec__for_each(row, rows)
		ok = ok && (!is_written(records, *row) || add_row(records, *row, &touched));
	/* Children come before their parents. */
	vec__sort(&touched, compare_descending, NULL);
	vec__for_each(stack, &touched)
		ok = ok && add_stack_call(records, *stack);
	vec__release(&touched);
	return ok;
}

static bool add_edge(struct cost_records *records, u32 id)
{
	const struct edge *edge = &records->profile->edges.at[id];
	struct cost_record entry = { place_of_frame(records, edge->site),
				     place_of_frame(records, edge->target), COST_RECORD_CALL,
				     edge->calls };
	u64 *costs = add_entry(records, &entry);

	for (u32 i = 0; costs && i < records->columns.nr; i++)
		costs[i] += column__get(&metric_of(records, i)->edge_values, id);
	return costs;
}

static bool add_jump(struct cost_records *records, const struct jump *jump)
{
	const struct profile *profile = records->profile;
	struct cost_record entry = { place_of_frame(records, jump->from),
				     place_of_frame(records, jump->to),
				     jump->conditional ? COST_RECORD_CONDITIONAL_JUMP :
							 COST_RECORD_JUMP,
				     jump->executed, jump->taken };

	/* The format has no way to name the object of a jump's target. */
	if (profile__dso_of(profile, jump->from) != profile__dso_of(profile, jump->to))
		return true;
	return add_entry(records, &entry);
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

static int compare_entries(const void *left, const void *right, void *context)
{
	const struct cost_records *records = context;
	const struct cost_record *a = &records->entries.at[*(const u32 *)left];
	const struct cost_record *b = &records->entries.at[*(const u32 *)right];

	return compare_places(records->routines, &a->from, &b->from) ?:
		       COMPARE(a->kind, b->kind)		     ?:
		       compare_places(records->routines, &a->to, &b->to);
}

bool cost_records__gather(struct cost_records *records, const struct profile_part *part,
			  GError **err)
{
	bool ok;

	intern__release(&records->entries);
	memset(records->totals, 0, records->columns.nr * sizeof(u64));
	ok = add_rows(records, &part->rows);
	vec__for_each(edge, &part->edges)
		ok = ok && add_edge(records, *edge);
	vec__for_each(jump, &part->jumps)
		ok = ok && add_jump(records, &records->profile->jumps.at[*jump]);
	if (!ok || !vec__reserve(&records->order, records->entries.nr))
		return fail_memory(err);
	for (records->order.nr = 0; records->order.nr < records->entries.nr; records->order.nr++)
		records->order.at[records->order.nr] = records->order.nr;
	vec__sort(&records->order, compare_entries, records);
	return true;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The costs, calls and jumps of one part. A stack charges its cost only to the call into the
 * outermost activation of each routine, so the calls to a routine add up to its inclusive cost.
 */
#include "util/analyze/annotate/call-sites.h"
#include "util/export/callgrind-writer.h"

struct call_key {
	u32 site;
	u32 caller;
	u32 callee;
};

/* The stacks as a tree, to walk it downwards. */
struct links {
	u32 first_child;
	u32 next_sibling;
};

/* Sets @outermost for each stack whose key none of its ancestors has. */
static bool mark_outermost(const struct profile *profile, const u32 *keys, u32 nr_keys,
			   bool *outermost)
{
	g_autofree struct links *links = g_try_new0(struct links, profile->stacks.nr);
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

static bool mark_outermost_calls(struct body *body)
{
	const struct profile *profile = body->job->profile;
	g_autofree u32 *keys = g_try_new0(u32, profile->stacks.nr);
	INTERN(struct call_key) calls = {};
	bool ok = keys;

	for (u32 stack = 1; ok && stack < profile->stacks.nr; stack++) {
		u32 parent = profile->stacks.at[stack].parent;
		struct call_key key = { profile->stacks.at[parent].frame,
					body->routines->of_stack[parent],
					body->routines->of_stack[stack] };

		keys[stack] = intern(&calls, &key);
		ok = keys[stack] != NO_ID;
	}
	ok = ok && mark_outermost(profile, keys, calls.nr, body->outermost_call);
	intern__release(&calls);
	return ok;
}

/* A stack's sums are its columns and then its samples. */
static u64 *sums_of(const struct body *body, u32 stack)
{
	return body->sums + (size_t)stack * (body->columns.nr + 1);
}

static bool prepare_stacks(struct body *body)
{
	const struct profile *profile = body->job->profile;
	u32 nr = profile->stacks.nr;

	body->outermost_activation = g_try_new0(bool, nr);
	body->outermost_call = g_try_new0(bool, nr);
	body->touched = g_try_new0(bool, nr);
	body->sums = g_try_malloc0_n(nr, (body->columns.nr + 1) * sizeof(u64));
	body->addresses = call_sites__align(profile, body->job->options.read);
	return body->addresses && body->outermost_activation && body->outermost_call &&
	       body->touched && body->sums &&
	       mark_outermost(profile, body->routines->of_stack, body->routines->table.nr,
			      body->outermost_activation) &&
	       mark_outermost_calls(body);
}

static bool choose_columns(struct body *body)
{
	const struct export_job *job = body->job;

	for (u32 id = 0; id < job->profile->metrics.nr; id++) {
		const struct metric *metric = &job->profile->metrics.at[id];
		bool wanted = job->options.event ? id == job->metric :
						   !*metric->formula && !metric->restated;

		if (wanted && !vec__push(&body->columns, id))
			return false;
	}
	body->totals = g_new0(u64, body->columns.nr + 1);
	return true;
}

struct body *body__new(const struct export_job *job, const struct routines *routines, GError **err)
{
	AUTO(body) *body = g_new0(struct body, 1);

	body->job = job;
	body->routines = routines;
	if (choose_columns(body) && (routines->root == NO_ID || prepare_stacks(body)))
		return g_steal_pointer(&body);
	fail_memory(err);
	return NULL;
}

void body__free(struct body *body)
{
	intern__release(&body->entries);
	vec__release(&body->columns);
	vec__release(&body->order);
	vec__release(&body->costs);
	g_free(body->totals);
	g_free(body->addresses);
	g_free(body->outermost_activation);
	g_free(body->outermost_call);
	g_free(body->touched);
	g_free(body->sums);
	g_free(body);
}

/* Returns the entry's costs, or NULL when memory runs out. */
static u64 *add_entry(struct body *body, const struct entry *entry)
{
	u32 known = body->entries.nr;
	u32 id = intern_by(&body->entries, count, entry);

	if (id == NO_ID ||
	    !vec__reserve(&body->costs, (u64)body->entries.nr * body->columns.nr + 1))
		return NULL;
	if (id == known) {
		memset(body__costs(body, id), 0, body->columns.nr * sizeof(u64));
	} else {
		body->entries.at[id].count += entry->count;
		body->entries.at[id].taken += entry->taken;
	}
	return body__costs(body, id);
}

static struct place place_of_frame(const struct body *body, u32 id)
{
	const struct profile *profile = body->job->profile;
	const struct frame *frame = &profile->frames.at[id];
	struct place place = { frame->file, frame->address, frame->line, frame->function };

	if (!body->addresses)
		return place;
	place.address = body->addresses[id];
	if (!*place.file && !place.line)
		place.file = profile->functions.at[frame->function].file;
	return place;
}

static struct place place_of_stack(const struct body *body, u32 stack)
{
	struct place place = place_of_frame(body, body->job->profile->stacks.at[stack].frame);

	place.routine = body->routines->of_stack[stack];
	return place;
}

static struct place entry_point(const struct body *body, u32 routine)
{
	const struct function *function = routines__function(body->routines, routine);

	return (struct place){ function->file, function->start, function->line, routine };
}

static const struct metric *metric_of(const struct body *body, u32 index)
{
	return &body->job->profile->metrics.at[body->columns.at[index]];
}

/* A callgrind file's lines of zero cost are kept: they say that code exists. */
static bool is_written(const struct body *body, u32 row)
{
	for (u32 i = 0; i < body->columns.nr; i++)
		if (export_job__weigh(body->job, metric__cost(metric_of(body, i), row)))
			return true;
	return !body->sums && !body->job->options.event && body->job->profile->rows.at[row].stack;
}

static bool touch(struct body *body, u32 stack, id_vec *touched)
{
	for (; stack && !body->touched[stack];
	     stack = body->job->profile->stacks.at[stack].parent) {
		body->touched[stack] = true;
		if (!vec__push(touched, stack))
			return false;
	}
	return true;
}

static bool add_row(struct body *body, u32 row, id_vec *touched)
{
	u32 stack = body->job->profile->rows.at[row].stack;
	struct entry entry = { .from = place_of_stack(body, stack), .kind = ENTRY_SELF };
	u64 *costs = add_entry(body, &entry);

	for (u32 i = 0; costs && i < body->columns.nr; i++) {
		struct cost cost = metric__cost(metric_of(body, i), row);
		u64 value = export_job__weigh(body->job, cost);

		costs[i] += value;
		body->totals[i] += value;
		if (body->sums) {
			sums_of(body, stack)[i] += value;
			sums_of(body, stack)[body->columns.nr] += cost.samples;
		}
	}
	return costs && (!body->sums || touch(body, stack, touched));
}

static bool add_stack_call(struct body *body, u32 stack)
{
	u32 parent = body->job->profile->stacks.at[stack].parent;
	u64 *sums = sums_of(body, stack), *costs;
	struct entry entry = {
		.from = parent ? place_of_stack(body, parent) :
				 entry_point(body, body->routines->root),
		.to = entry_point(body, body->routines->of_stack[stack]),
		.kind = ENTRY_CALL,
		/* callgrind_annotate takes the cost of no calls for self cost. */
		.count = body->outermost_call[stack] ? MAX(sums[body->columns.nr], 1) : 0,
	};

	costs = add_entry(body, &entry);
	for (u32 i = 0; costs && i <= body->columns.nr; i++) {
		if (i < body->columns.nr && body->outermost_activation[stack])
			costs[i] += sums[i];
		sums_of(body, parent)[i] += sums[i];
		sums[i] = 0;
	}
	body->touched[stack] = false;
	return costs;
}

static int compare_descending(const void *a, const void *b, void *context)
{
	return COMPARE(*(const u32 *)b, *(const u32 *)a);
}

static bool add_rows(struct body *body, const id_vec *rows)
{
	id_vec touched = {};
	bool ok = true;

	vec__for_each(row, rows)
		ok = ok && (!is_written(body, *row) || add_row(body, *row, &touched));
	/* Children come before their parents. */
	vec__sort(&touched, compare_descending, NULL);
	vec__for_each(stack, &touched)
		ok = ok && add_stack_call(body, *stack);
	vec__release(&touched);
	return ok;
}

static bool add_edge(struct body *body, u32 id)
{
	const struct edge *edge = &body->job->profile->edges.at[id];
	struct entry entry = { place_of_frame(body, edge->site), place_of_frame(body, edge->target),
			       ENTRY_CALL, edge->calls };
	u64 *costs = add_entry(body, &entry);

	for (u32 i = 0; costs && i < body->columns.nr; i++)
		costs[i] += column__get(&metric_of(body, i)->edge_values, id);
	return costs;
}

static bool add_jump(struct body *body, const struct jump *jump)
{
	const struct profile *profile = body->job->profile;
	struct entry entry = { place_of_frame(body, jump->from), place_of_frame(body, jump->to),
			       jump->conditional ? ENTRY_CONDITIONAL_JUMP : ENTRY_JUMP,
			       jump->executed, jump->taken };

	/* The format has no way to name the object of a jump's target. */
	if (profile__dso_of(profile, jump->from) != profile__dso_of(profile, jump->to))
		return true;
	return add_entry(body, &entry);
}

static int compare_places(const struct routines *routines, const struct place *a,
			  const struct place *b)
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
	const struct body *body = context;
	const struct entry *a = &body->entries.at[*(const u32 *)left];
	const struct entry *b = &body->entries.at[*(const u32 *)right];

	return compare_places(body->routines, &a->from, &b->from) ?:
		       COMPARE(a->kind, b->kind)		  ?:
		       compare_places(body->routines, &a->to, &b->to);
}

bool body__gather(struct body *body, const struct part *part, GError **err)
{
	bool ok;

	intern__release(&body->entries);
	memset(body->totals, 0, body->columns.nr * sizeof(u64));
	ok = add_rows(body, &part->rows);
	vec__for_each(edge, &part->edges)
		ok = ok && add_edge(body, *edge);
	vec__for_each(jump, &part->jumps)
		ok = ok && add_jump(body, &body->job->profile->jumps.at[*jump]);
	if (!ok || !vec__reserve(&body->order, body->entries.nr))
		return fail_memory(err);
	for (body->order.nr = 0; body->order.nr < body->entries.nr; body->order.nr++)
		body->order.at[body->order.nr] = body->order.nr;
	vec__sort(&body->order, compare_entries, body);
	return true;
}
